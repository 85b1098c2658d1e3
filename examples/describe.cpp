/// Asks for the types and shapes of a quantization's results before the number of rows is known.
#include <cstdio>
#include <nan8/nan8.hpp>

int main() try {
  const nan8::Input x{nullptr, nan8::DType::bfloat16, {NAN8_UNKNOWN_EXTENT, 4096}};
  const auto results = nan8::describe(NAN8_OPERATION_QUANTIZE, {x},
                                      {.dtype = nan8::DType::float8_e4m3fn, .block = {1, 128}});
  // results[0] is q: float8_e4m3fn [unknown, 4096]. results[1] is scale: float32 [unknown, 32].

  for (const auto& result : results) std::printf("%ld columns\n", long{result.shape[1]});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
