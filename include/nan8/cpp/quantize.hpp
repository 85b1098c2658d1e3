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

  explicit AsC(const QuantizeOptions& options)
      : bound(options.bound), amax_limit(options.amax_limit), min_scale(options.min_scale) {
    value = {sizeof(value),
             nan8_overflow(options.overflow),
             nan8_scale_rule(options.scale_rule),
             options.divide ? 1 : 0,
             bound,
             amax_limit,
             min_scale};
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
inline void dequantize(const Context& on, const Input& q, const Input& scale, const Block& block,
                       const Output& out) {
  detail::call(nan8_dequantize, on, q, scale, block, out);
}
inline void to_fnuz(const Context& on, const Input& q, const Input& scale, const Output& out,
                    const Output& out_scale) {
  detail::call(nan8_to_fnuz, on, q, scale, out, out_scale);
}

}  // namespace nan8
