#include <algorithm>

#include "tests/fuzz/arbitrary_call.hpp"
#include "tests/fuzz/arguments.hpp"

namespace nan8::testing {

using enum DType;

namespace {

std::optional<double> as_double(const std::optional<Scalar>& number) {
  return number ? std::optional(double(value_of(*number))) : std::nullopt;
}

/// The blocks of a call and its scales, as they usually should be.
struct Scaling {
  ScaleForm form = ScaleForm::plain;
  Block block = per_tensor;
  DType type = float32;
  Shape shape;
  Codes codes;

  Scaling(Random& random, const Shape& elements, bool wants_e8m0) {
    const auto extent = [&] {
      return random.one_in(3)    ? -1
             : random.one_in(20) ? random.among(std::array{INT64_MIN, int64_t{0}, INT64_MAX})
                                 : random.length(64);
    };
    if (!random.one_in(5)) block = {extent(), extent()};
    type = random.among(std::array{float32, bfloat16, float16, float8_e8m0fnu, float8_e4m3fn});
    if (random.one_in(6)) form = ScaleForm::tiles_32x8;
    if (form == ScaleForm::tiles_32x8 && !random.one_in(10)) block = {1, 32};
    if ((wants_e8m0 || form == ScaleForm::tiles_32x8) && !random.one_in(10)) type = float8_e8m0fnu;
    try {
      shape = shape_of_scales(elements, block, form);
    } catch (const Error&) {
      shape = elements;
    }
    if (random.one_in(4)) {
      for (int64_t& count : shape) count = random.one_in(2) ? 1 : count;
    }
    if (random.one_in(8)) std::erase(shape, 1);
    codes.resize(random.one_in(10) ? 0 : size_of(shape));
    for (uint64_t& code : codes) {
      code = random.bits() % 0x7a000000 + 0x800000;
      code >>= type == float32 ? 0 : oracle::bytes(type) == 1 ? 23 : 16;
    }
  }

  const nan8_block* extents() const { return block.extents ? &*block.extents : nullptr; }
  nan8_scale_layout layout() const { return form == ScaleForm::tiles_32x8 ? 1 : 0; }
};

/// The options of quantize and fake_quantize, and the recipe that asks the oracle for the same.
struct Options {
  std::array<std::optional<Scalar>, 3> limits;
  nan8_seed seed{};
  nan8_quantize_options c{};
  Recipe recipe;

  template <class Arguments>
  Options(Arguments& a, nan8_scale_layout layout)
      : limits{a.optional_number(), a.optional_number(), a.optional_number()} {
    const auto limit = [&](int i) { return limits[i] ? &*limits[i] : nullptr; };
    c = {sizeof(c), a.choice(2), a.choice(5), a.choice(1), limit(0), limit(1),
         limit(2),  {},          {},          {},          layout};
    recipe = {{},
              {},
              ScaleRule(c.scale_rule),
              as_double(limits[0]),
              as_double(limits[1]),
              as_double(limits[2]),
              c.divide != 0,
              Overflow(c.overflow)};
    if (a.random.one_in(3)) {
      c.seed = &seed;
      recipe.seed = seed.value = a.random.bits();
      if (a.random.one_in(2)) recipe.step = 7;
      if (recipe.step) seed.array = a.input(int64, {2});
    }
    if (a.random.one_in(3)) {
      c.amax_out = a.output(float32, {});
      recipe.amax_so_far = 0.25;
    }
    if (a.random.one_in(5)) {
      c.amax_limit_array = a.input(float32, {1});
      recipe.amax_limit = 3;
      recipe.limit_is_array = true;
    }
  }
};

}  // namespace

ArbitraryCalls::Verdict ArbitraryCalls::call_with_scales(Arguments& a) const {
  enum class Call : uint8_t { measure, quantize_by_given, dequantize, to_fnuz };
  Random& random = a.random;
  const auto which = Call(random.between(0, 3));
  const DType wide = random.among(wide_float_types);
  DType format = random.one_in(4) ? float4_e2m1fn_x2 : random.among(fp8_types);
  if (which == Call::to_fnuz) format = fp8_types[random.between(0, 1)];
  Shape shape = a.shape();
  if (format == float4_e2m1fn_x2 && !shape.empty() && !random.one_in(10)) shape.back() *= 2;

  const Scaling scaling(random, shape, format == float4_e2m1fn_x2 && which == Call::measure);
  const Scalar number = a.number();
  const bool has_number = which != Call::measure && random.one_in(5);
  const Arguments::Tensor* array = nullptr;
  if (which == Call::measure) {
    array = &a.output(scaling.type, scaling.shape);
  } else if (!has_number) {
    array = &a.input(scaling.type, scaling.shape, scaling.codes);
  }
  const nan8_tensor* scale = has_number ? nullptr : &array->c;
  const Block block = has_number ? per_tensor : scaling.block;
  const ScaleForm form = has_number ? ScaleForm::number : scaling.form;
  const auto given = [=, this] {
    return has_number
               ? Array(backend(), float32, {{}}, {oracle::nearest(float32, value_of(number))})
               : array->array;
  };

  if (which == Call::dequantize) {
    const auto& q = a.input(format, packed_shape(shape, format));
    const auto& out = a.output(wide, shape);
    has_number ? a.call(nan8_dequantize_scalar, 0, q, &number, out)
               : a.call(nan8_dequantize_with_layout, 0, q, scale, scaling.extents(),
                        scaling.layout(), out);
    return [=, this, &q, &out] {
      return dequantizes(q.array, given(), block, out.type(), out.layout, form);
    };
  }
  if (which == Call::to_fnuz) {
    const auto& q = a.input(format, shape);
    const auto& out = a.output(DType(int(format) + 2), shape);
    has_number ? a.call(nan8_to_fnuz_scalar, 0, q, &number, out, a.output(float32, {}))
               : a.call(nan8_to_fnuz, 0, q, scale, out, a.output(scaling.type, scaling.shape));
    return [=, this, &q] { return converts_to_fnuz(q.array, given(), form); };
  }

  const bool is_fake = random.one_in(3);
  const auto& x = a.input(wide, shape);
  const auto& out = is_fake ? a.output(wide, shape) : a.output(format, packed_shape(shape, format));
  const Options options(a, has_number ? 0 : scaling.layout());
  const auto codes = nan8_dtype(format);
  Recipe recipe = options.recipe;
  recipe.format = is_fake ? format : out.type();
  recipe.form = form;
  recipe.is_fake = is_fake;
  if (which == Call::measure) {
    is_fake ? a.call(nan8_fake_quantize, 0, x, scaling.extents(), codes, out, scale, &options.c)
            : a.call(nan8_quantize, 0, x, scaling.extents(), out, scale, &options.c);
    recipe.scale_type = array->type();
    return [=, this, &x, &out] {
      return quantizes(x.array, block, recipe, out.layout,
                       block.extents && form == ScaleForm::plain ? array->layout.strides : Shape{});
    };
  }
  if (has_number) {
    is_fake ? a.call(nan8_fake_quantize_scalar, 0, x, &number, codes, out, &options.c)
            : a.call(nan8_quantize_scalar, 0, x, &number, out, a.output(float32, {}), &options.c);
  } else {
    is_fake
        ? a.call(nan8_fake_quantize_static, 0, x, scale, scaling.extents(), codes, out, &options.c)
        : a.call(nan8_quantize_static, 0, x, scale, scaling.extents(), out, &options.c);
  }
  return [=, this, &x, &out] { return quantizes(x.array, given(), block, recipe, out.layout); };
}

}  // namespace nan8::testing
