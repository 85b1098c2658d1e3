// A C99 program that finds the largest of a DLTensor's elements.
#include <dlpack/dlpack.h>
#include <nan8/dlpack.h>

int main(void) {
  float memory[] = {9, 1, 9, 3, 9, 2};
  int64_t shape[] = {3};
  int64_t strides[] = {2};
  DLTensor given = {memory, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, strides, sizeof(float)};

  int64_t index = -1;
  const nan8_context cpu = {.size = sizeof cpu, .backend = NAN8_BACKEND_CPU};
  const nan8_tensor out = {&index, NAN8_INT64, 0, NULL, NULL};
  nan8_tensor x = nan8_from_dlpack(&given);
  if (nan8_argmax(&cpu, &x, 0, NULL, &out, NULL) != NAN8_OK || index != 1) return 1;

  given.dtype.lanes = 2;
  x = nan8_from_dlpack(&given);
  return nan8_argmax(&cpu, &x, 0, NULL, &out, NULL) != NAN8_BAD_TYPE;
}
