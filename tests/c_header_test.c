// nan8.h is C99, and zeroed options mean the defaults.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "nan8/nan8.h"

int main(void) {
  float x[] = {1.0F, 466.0F, -INFINITY};
  uint8_t codes[3] = {0};
  const uint8_t expected[] = {0x38, 0x7e, 0xff};
  const int64_t shape[] = {3};

  const nan8_context cpu = {.size = sizeof cpu, .backend = NAN8_BACKEND_CPU};
  const nan8_tensor in = {x, NAN8_FLOAT32, 1, shape, NULL};
  const nan8_tensor out = {codes, NAN8_FLOAT8_E4M3FN, 1, shape, NULL};
  const nan8_cast_options defaults = {0};
  if (nan8_cast(&cpu, &in, &out, &defaults) != NAN8_OK) {
    fprintf(stderr, "%s\n", nan8_last_error());
    return 1;
  }
  return memcmp(codes, expected, sizeof codes) != 0;
}
