#include "host/plan/axes.hpp"

#include <utility>

namespace nan8 {

void Axes::sort_by(int operand) {
  for (int i = 1; i < rank; ++i) {
    for (int j = i; j > 0 && axis[j].gap(operand) < axis[j - 1].gap(operand); --j) {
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
