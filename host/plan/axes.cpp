#include "host/plan/axes.hpp"

#include <cstdlib>
#include <utility>

namespace nan8 {

void Axes::sort_by(int operand) {
  const auto step = [operand](const Axis& a) { return uint64_t(std::abs(a.stride[operand])) - 1; };
  for (int i = 1; i < rank; ++i) {
    for (int j = i; j > 0 && step(axis[j]) < step(axis[j - 1]); --j) {
      std::swap(axis[j], axis[j - 1]);
    }
  }
}

void Axes::merge() {
  if (rank < 2) return;
  int last = 0;
  for (int i = 1; i < rank; ++i) {
    bool continues = true;
    for (int k = 0; k < max_operands; ++k) {
      continues &= axis[i].stride[k] == axis[last].stride[k] * axis[last].extent;
    }
    if (continues) {
      axis[last].extent *= axis[i].extent;
    } else {
      axis[++last] = axis[i];
    }
  }
  rank = last + 1;
  if (rank == 1) axis[1] = {1, {}};
}

}  // namespace nan8
