/// The C++ API: casts, min/max and tests for NaN.
#pragma once

#include "nan8/cpp/call.hpp"

namespace nan8 {

struct CastOptions {
  Overflow overflow = Overflow::saturate;
  std::optional<Seed> seed = std::nullopt;  ///< with one, rounding is stochastic
};

template <>
struct detail::AsC<CastOptions> : Pointed<nan8_cast_options>, Pinned {
  AsC<std::optional<Seed>> seed;

  explicit AsC(const CastOptions& options) : seed(options.seed) {
    value = {sizeof(value), nan8_overflow(options.overflow), seed};
  }
};

inline void cast(const Context& on, const Input& x, const Output& out,
                 const CastOptions& options = {}) {
  detail::call(nan8_cast, on, x, out, options);
}

inline void maximum(const Context& on, const Input& a, const Input& b, const Output& out,
                    MinMaxOptions options = {}) {
  detail::call(nan8_maximum, on, a, b, out, options);
}
inline void maximum(const Context& on, const Input& a, Scalar b, const Output& out,
                    MinMaxOptions options = {}) {
  detail::call(nan8_maximum_scalar, on, a, b, out, options);
}
inline void minimum(const Context& on, const Input& a, const Input& b, const Output& out,
                    MinMaxOptions options = {}) {
  detail::call(nan8_minimum, on, a, b, out, options);
}
inline void minimum(const Context& on, const Input& a, Scalar b, const Output& out,
                    MinMaxOptions options = {}) {
  detail::call(nan8_minimum_scalar, on, a, b, out, options);
}
inline void clamp(const Context& on, const Input& x, std::optional<Scalar> lo,
                  std::optional<Scalar> hi, const Output& out, MinMaxOptions options = {}) {
  detail::call(nan8_clamp, on, x, lo, hi, out, options);
}
inline void clamp_arrays(const Context& on, const Input& x, const std::optional<Input>& lo,
                         const std::optional<Input>& hi, const Output& out,
                         MinMaxOptions options = {}) {
  detail::call(nan8_clamp_arrays, on, x, lo, hi, out, options);
}

inline void isnan(const Context& on, const Input& x, const Output& out) {
  detail::call(nan8_isnan, on, x, out);
}
inline void isinf(const Context& on, const Input& x, const Output& out) {
  detail::call(nan8_isinf, on, x, out);
}
inline void isfinite(const Context& on, const Input& x, const Output& out) {
  detail::call(nan8_isfinite, on, x, out);
}
inline void scan_nonfinite(const Context& on, const Input& x, const Output& out) {
  detail::call(nan8_scan_nonfinite, on, x, out);
}

}  // namespace nan8
