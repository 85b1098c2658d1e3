/// The C++ API: quantization.
#pragma once

#include "nan8/cpp/call.hpp"

namespace nan8 {

/// The rows and columns that share a scale; -1 means the whole axis.
struct Block {
  std::optional<nan8_block> extents = std::nullopt;

  constexpr Block() = default;
  constexpr Block(int64_t rows, int64_t columns) : extents(nan8_block{rows, columns}) {}
};

inline constexpr Block per_tensor;
inline constexpr Block per_token{1, -1};
inline constexpr Block per_column{-1, 1};

struct QuantizeOptions {
  ScaleRule scale_rule = ScaleRule::by_scale_type;
  std::optional<Scalar> bound = std::nullopt;
  std::optional<Scalar> amax_limit = std::nullopt;
  std::optional<Scalar> min_scale = std::nullopt;
  bool divide = false;
  Overflow overflow = Overflow::saturate;
  ScaleLayout scale_layout = ScaleLayout::plain;
  std::optional<Seed> seed = std::nullopt;  ///< asks for stochastic rounding
  std::optional<Output> amax_out = std::nullopt;
  std::optional<Input> amax_limit_array = std::nullopt;
};

template <>
struct detail::AsC<Block> {
  const nan8_block* value;

  explicit AsC(const Block& block) : value(block.extents ? &*block.extents : nullptr) {}
  operator const nan8_block*() const { return value; }
};

template <>
struct detail::AsC<QuantizeOptions> : Pointed<nan8_quantize_options>, Pinned {
  AsC<std::optional<Scalar>> bound, amax_limit, min_scale;
  AsC<std::optional<Seed>> seed;
  AsC<std::optional<Output>> amax_out;
  AsC<std::optional<Input>> amax_limit_array;

  explicit AsC(const QuantizeOptions& options)
      : bound(options.bound),
        amax_limit(options.amax_limit),
        min_scale(options.min_scale),
        seed(options.seed),
        amax_out(options.amax_out),
        amax_limit_array(options.amax_limit_array) {
    value = {sizeof(value),
             nan8_overflow(options.overflow),
             nan8_scale_rule(options.scale_rule),
             options.divide ? 1 : 0,
             bound,
             amax_limit,
             min_scale,
             seed,
             amax_out,
             amax_limit_array,
             int64_t(options.scale_layout)};
  }
};

inline Dims scale_shape(const Dims& shape, const Block& block) {
  int32_t rank = 0;
  std::array<int64_t, NAN8_MAX_RANK> extents{};
  detail::call(nan8_scale_shape, Input(nullptr, DType::float32, shape), block, &rank,
               extents.data());
  return std::span<const int64_t>(extents).first(rank);
}
inline void quantize(const Context& on, const Input& x, const Block& block, const Output& q,
                     const Output& scale, const QuantizeOptions& options = {}) {
  detail::call(nan8_quantize, on, x, block, q, scale, options);
}
inline void quantize_static(const Context& on, const Input& x, const Input& scale,
                            const Block& block, const Output& q,
                            const QuantizeOptions& options = {}) {
  detail::call(nan8_quantize_static, on, x, scale, block, q, options);
}
inline void quantize_static(const Context& on, const Input& x, Scalar scale, const Output& q,
                            const QuantizeOptions& options = {}) {
  detail::call(nan8_quantize_scalar, on, x, scale, q, std::optional<Output>(), options);
}

inline void fake_quantize(const Context& on, const Input& x, const Block& block, DType dtype,
                          const Output& out, const Output& scale,
                          const QuantizeOptions& options = {}) {
  detail::call(nan8_fake_quantize, on, x, block, nan8_dtype(dtype), out, scale, options);
}
inline void fake_quantize_static(const Context& on, const Input& x, const Input& scale,
                                 const Block& block, DType dtype, const Output& out,
                                 const QuantizeOptions& options = {}) {
  detail::call(nan8_fake_quantize_static, on, x, scale, block, nan8_dtype(dtype), out, options);
}
inline void fake_quantize_static(const Context& on, const Input& x, Scalar scale, DType dtype,
                                 const Output& out, const QuantizeOptions& options = {}) {
  detail::call(nan8_fake_quantize_scalar, on, x, scale, nan8_dtype(dtype), out, options);
}

inline void dequantize(const Context& on, const Input& q, const Input& scale, const Block& block,
                       const Output& out) {
  detail::call(nan8_dequantize, on, q, scale, block, out);
}
inline void dequantize(const Context& on, const Input& q, const Input& scale, const Block& block,
                       ScaleLayout layout, const Output& out) {
  detail::call(nan8_dequantize_with_layout, on, q, scale, block, nan8_scale_layout(layout), out);
}
inline void dequantize(const Context& on, const Input& q, Scalar scale, const Output& out) {
  detail::call(nan8_dequantize_scalar, on, q, scale, out);
}

inline void to_fnuz(const Context& on, const Input& q, const Input& scale, const Output& out,
                    const Output& out_scale) {
  detail::call(nan8_to_fnuz, on, q, scale, out, out_scale);
}
inline void to_fnuz(const Context& on, const Input& q, Scalar scale, const Output& out,
                    const Output& out_scale) {
  detail::call(nan8_to_fnuz_scalar, on, q, scale, out, out_scale);
}

}  // namespace nan8
