#include <algorithm>

#include "tests/fuzz/arbitrary_call.hpp"
#include "tests/fuzz/arguments.hpp"

namespace nan8::testing {

using enum DType;

namespace {

std::optional<double> as_double(const std::optional<Scalar>& number) {
  return number ? std::optional(double(value_of(*number))) : std::nullopt;
}

}  // namespace

ArbitraryCalls::Verdict ArbitraryCalls::call_with_scales(Arguments& a) const {
  Random& random = a.random;
  const int64_t which = random.between(0, 3);
  const Shape shape = a.shape();
  const auto extent = [&] {
    return random.one_in(3)    ? -1
           : random.one_in(20) ? random.among(std::array{INT64_MIN, int64_t{0}, INT64_MAX})
                               : random.length(64);
  };
  const Block block = random.one_in(5) ? per_tensor : Block{extent(), extent()};
  const nan8_block* extents = block.extents ? &*block.extents : nullptr;
  Shape scale_shape;
  try {
    scale_shape = shape_of_scales(shape, block);
  } catch (const Error&) {
    scale_shape = shape;
  }
  if (random.one_in(4)) {
    for (int64_t& count : scale_shape) count = random.one_in(2) ? 1 : count;
  }
  if (random.one_in(8)) std::erase(scale_shape, 1);
  const DType scale_type = random.among(std::array{float32, bfloat16, float16, float8_e8m0fnu});
  Codes scale_codes(size_of(scale_shape));
  for (uint64_t& code : scale_codes) {
    code = random.bits() % 0x7a000000 + 0x800000;
    code >>= scale_type == float32 ? 0 : scale_type == float8_e8m0fnu ? 23 : 16;
  }
  if (random.one_in(10)) scale_codes.clear();

  const DType wide = random.among(wide_float_types);
  const DType fp8 = which == 3 ? fp8_types[random.between(0, 1)] : random.among(fp8_types);
  const auto& x = a.input(which < 2 ? wide : fp8, shape);
  const auto& out = a.output(which < 2 ? fp8 : which == 2 ? wide : DType(int(fp8) + 2), shape);
  const auto& scale = which == 0 ? a.output(scale_type, scale_shape)
                                 : a.input(scale_type, scale_shape, scale_codes);
  if (which == 2) {
    a.call(nan8_dequantize, 0, x, scale, extents, out);
    return [=, this, &x, &out, &scale] {
      return dequantizes(x.array, scale.array, block, out.type(), out.layout);
    };
  }
  if (which == 3) {
    a.call(nan8_to_fnuz, 0, x, scale, out, a.output(scale_type, scale_shape));
    return [this, &x, &scale] { return converts_to_fnuz(x.array, scale.array); };
  }

  const std::array limits{a.optional_number(), a.optional_number(), a.optional_number()};
  const nan8_quantize_options options{0,
                                      a.choice(2),
                                      a.choice(4),
                                      a.choice(1),
                                      pointer_to(limits[0]),
                                      pointer_to(limits[1]),
                                      pointer_to(limits[2]),
                                      nullptr,
                                      nullptr,
                                      nullptr,
                                      0};
  const Recipe recipe{out.type(),
                      scale.type(),
                      ScaleRule(options.scale_rule),
                      as_double(limits[0]),
                      as_double(limits[1]),
                      as_double(limits[2]),
                      options.divide != 0,
                      Overflow(options.overflow)};
  if (which == 0) {
    a.call(nan8_quantize, 0, x, extents, out, scale, &options);
    return [=, this, &x, &out, &scale] {
      return quantizes(x.array, block, recipe, out.layout,
                       extents != nullptr ? scale.layout.strides : Shape{});
    };
  }
  a.call(nan8_quantize_static, 0, x, scale, extents, out, &options);
  return [=, this, &x, &out, &scale] {
    return quantizes(x.array, scale.array, block, recipe, out.layout);
  };
}

}  // namespace nan8::testing
