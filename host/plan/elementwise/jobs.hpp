/// Checked calls, as plain data. A back end runs them without validating anything.
#pragma once

#include <cstdint>

#include "host/plan/axes.hpp"
#include "host/plan/dispatch.hpp"
#include "nan8/rules/classify.hpp"
#include "nan8/rules/ordering.hpp"

namespace nan8 {

/// The memory of an element-wise call. Operand 0 is the output, and the inputs follow.
/// Axis 0 is the output's fastest. If an input is `transposed`, axis 1 is that input's fastest.
struct MapOperands {
  std::array<void*, max_operands> data{};
  Axes axes;
  bool transposed = false;
};

struct CastJob {
  DType to;
  DType from;
  Overflow overflow;
  MapOperands operands;
};

struct PickJob {
  rules::Order order;
  MapOperands operands;
};

/// An absent bound is its operation's identity.
struct ClampJob {
  rules::Format format;
  NanPolicy nan;
  uint64_t lo;
  uint64_t hi;
  MapOperands operands;
};

struct ClassifyJob {
  rules::Format format;
  rules::Class wanted;
  MapOperands operands;
};

/// Operand 0 has no memory: its offsets are row-major positions. Operand 1 is the input.
struct ScanJob {
  rules::Format format;
  MapOperands operands;
  int64_t* out;
  int64_t out_stride;
};

}  // namespace nan8
