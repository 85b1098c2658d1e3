#include <math.h>
#include <nan8/nan8.h>
#include <stdio.h>

int main(void) {
  float values[] = {1, 466, NAN, 0.3F};
  uint8_t codes[4];
  const int64_t shape[] = {4};
  const nan8_tensor x = {values, NAN8_FLOAT32, 1, shape, NULL};  // NULL strides are row-major
  const nan8_tensor q = {codes, NAN8_FLOAT8_E4M3FN, 1, shape, NULL};
  const nan8_context on = {.size = sizeof on, .backend = NAN8_BACKEND_CPU};

  if (nan8_cast(&on, &x, &q, NULL) != NAN8_OK || nan8_cast(&on, &q, &x, NULL) != NAN8_OK) {
    fprintf(stderr, "%s\n", nan8_last_error());
    return 1;
  }
  for (int i = 0; i < 4; ++i) printf("%02x is %g\n", codes[i], values[i]);
  return 0;
}
