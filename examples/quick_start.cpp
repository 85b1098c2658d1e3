#include <cmath>
#include <cstdio>
#include <nan8/nan8.hpp>

int main() try {
  const float x[] = {1, 466, NAN, -INFINITY};
  nan8::float8_e4m3fn q[4];
  nan8::cast(nan8::cpu(), x, q);  // or nan8::gpu(stream)

  const int offsets[] = {0, 3, 3, 4};
  int best[3];
  nan8::segment_argmax(nan8::cpu(), x, offsets, best, {.nan = nan8::NanPolicy::ignore});

  std::printf("%02x %02x %02x %02x\n", q[0].bits, q[1].bits, q[2].bits, q[3].bits);  // 38 7e 7f ff
  std::printf("%d %d %d\n", best[0], best[1], best[2]);                              // 1 -1 0
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
