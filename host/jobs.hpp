/// Checked calls, as plain data. A back end runs them without validating anything.
#pragma once

#include <cstdint>

#include "host/axes.hpp"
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

/// Calls `f` with a value of the unsigned type that has this many bytes.
template <class F>
void with_width(int bytes, F&& f) {
  switch (bytes) {
    case 1: return f(uint8_t{});
    case 2: return f(uint16_t{});
    case 4: return f(uint32_t{});
    default: return f(uint64_t{});
  }
}

/// Calls `f` with a value of the one of `Types` that has this dtype.
template <class... Types, class F>
void with_type(DType type, F&& f) {
  ((type == dtype_of<Types> ? f(Types{}) : void()), ...);
}

template <class F>
void with_fp8_type(DType type, F&& f) {
  with_type<float8_e4m3fn, float8_e5m2, float8_e4m3fnuz, float8_e5m2fnuz>(type, f);
}

template <class F>
void with_wide_float_type(DType type, F&& f) {
  with_type<float, bfloat16, float16, double>(type, f);
}

}  // namespace nan8
