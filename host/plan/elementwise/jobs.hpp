/// Checked calls, as plain data. A back end runs them without validating anything.
#pragma once

#include <cstdint>
#include <optional>

#include "host/plan/axes.hpp"
#include "host/plan/dispatch.hpp"
#include "host/plan/noise_source.hpp"
#include "nan8/rules/classify.hpp"
#include "nan8/rules/ordering.hpp"

namespace nan8 {

/// The memory of an element-wise call. Operand 0 is the output, and the inputs follow. Axis 0 is
/// the one along which the output's elements are closest together.
struct MapOperands {
  /// In a call that needs its elements' row-major positions, this operand has no memory, and its
  /// offsets are those positions.
  static constexpr int position = max_operands - 1;

  std::array<void*, max_operands> data{};
  Axes axes;
  bool transposed = false;  ///< whether some input's elements are closest along axis 1 instead

  /// Whether the output is also an input.
  bool is_in_place() const {
    bool found = false;
    for (int k = 1; k < max_operands; ++k) found |= data[k] == data[0];
    return found && data[0] != nullptr;
  }
};

/// The size of each operand's elements; 0 for one that has no memory.
using ElementBytes = std::array<int, max_operands>;

/// Writes one code to every element.
struct FillJob {
  int bytes;  ///< of an element
  uint64_t code;
  MapOperands operands;
};

/// With noise, the operands have positions, which are consecutive along axis 0.
struct CastJob {
  DType to;
  DType from;
  Overflow overflow;
  std::optional<NoiseSource> noise;  ///< of a narrowing that rounds stochastically
  MapOperands operands;
};

/// maximum or minimum of two arrays.
struct PickJob {
  rules::Order order;
  MapOperands operands;
};

/// A clamp between two codes. An absent bound is its operation's identity.
struct ClampJob {
  rules::Format format;
  NanPolicy nan;
  uint64_t lo;
  uint64_t hi;
  MapOperands operands;
};

/// A clamp whose inputs are the data, the lower bounds and the upper bounds.
struct ClampArraysJob {
  rules::Format format;
  NanPolicy nan;
  MapOperands operands;
};

struct ClassifyJob {
  rules::Format format;
  rules::Class wanted;
  MapOperands operands;
};

/// The operands are the input and its positions. `out` gets the three fields of a NonFinite.
struct ScanJob {
  rules::Format format;
  MapOperands operands;
  int64_t* out;
  int64_t out_stride;
};

}  // namespace nan8
