/// An fp8 format as a kernel's argument.
#pragma once

#include "hip/quantize/layout.hpp"
#include "host/plan/dispatch.hpp"
#include "nan8/device.hpp"

namespace nan8::gpu_backend::quantization {

/// A kernel for each format would take four times as long to compile, and would save only the two
/// branches of `visit`, which all lanes take alike. They test two flags, since a switch costs a
/// GPU a dozen instructions.
class Fp8Format {
 public:
  explicit Fp8Format(DType type)
      : is_e4m3_(rules::format_of(type).mantissa_bits == 3),
        is_ocp_(rules::format_of(type).has_negative_zero()) {
    // Any other format would pass for one of the four that `visit` knows.
    with_type<float8_e4m3fn, float8_e4m3fnuz, float8_e5m2, float8_e5m2fnuz>(type, [](auto) {});
  }

  /// Calls `f` with a value of the format's type.
  template <class F>
  __device__ void visit(F f) const {
    const Fp8Format format = scalar_copy(*this);
    if (format.is_e4m3_) return format.is_ocp_ ? f(float8_e4m3fn{}) : f(float8_e4m3fnuz{});
    format.is_ocp_ ? f(float8_e5m2{}) : f(float8_e5m2fnuz{});
  }

 private:
  Flag is_e4m3_;
  Flag is_ocp_;
};

}  // namespace nan8::gpu_backend::quantization
