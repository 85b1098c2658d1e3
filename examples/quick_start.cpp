#include <cmath>
#include <cstdio>
#include <memory>
#include <nan8/nan8.hpp>
#include <nan8/scalar.hpp>
#include <vector>

int main() try {
  const auto on = nan8::cpu();  // or nan8::gpu(stream, workspace, size), with device memory
  const std::vector<float> x = {1, 466, NAN, 0.3F};

  std::vector<nan8::float8_e4m3fn> q(x.size());
  nan8::cast(on, x, q);
  std::printf("fp8");
  for (const auto code : q) std::printf(" %g", nan8::scalar::cast<float>(code));

  const auto mask = std::make_unique<bool[]>(q.size());
  nan8::isnan(on, q, {mask.get(), {std::ssize(q)}});

  const int offsets[] = {0, 3, 3, 4};
  int best[3];
  nan8::segment_argmax(on, x, offsets, best, {.nan = nan8::NanPolicy::ignore});

  std::printf("\nmask %d %d %d %d\n", mask[0], mask[1], mask[2], mask[3]);
  std::printf("best %d %d %d\n", best[0], best[1], best[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
