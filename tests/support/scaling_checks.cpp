#include <cmath>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

/// For each element, in row-major order, the number of its block.
std::vector<int64_t> blocks_of(const Shape& shape, const Block& block) {
  std::vector<int64_t> numbers(size_of(shape));
  if (!block.extents) return numbers;
  const int64_t columns = shape.back();
  const int64_t rows = shape.size() > 1 ? shape[shape.size() - 2] : 1;
  const int64_t height = block.extents->rows < 0 ? rows : block.extents->rows;
  const int64_t width = block.extents->columns < 0 ? columns : block.extents->columns;
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    const int64_t band =
        i / columns / rows * ((rows - 1) / height + 1) + i / columns % rows / height;
    numbers[i] = band * ((columns - 1) / width + 1) + i % columns / width;
  }
  return numbers;
}

/// For each byte of padded scales in the 32x8 layout, where it would be in the plain one. That is
/// a transposition, once the rows are cut up as [n, 2, 16] and the columns as [n, 2, 4].
std::vector<int64_t> places_before_tiling(const Shape& padded) {
  const int64_t columns = padded.back();
  if (size_of(padded) == 0) return {};
  return offsets_of({size_of(padded) / columns / 32, columns / 8, 4, 16, 2, 2},
                    {32 * columns, 8, 1, columns, 4, 16 * columns});
}

Codes tiled(const Codes& scales, const Shape& own, const Shape& padded) {
  Codes plain(size_of(padded));
  auto next = scales.begin();
  for (const int64_t place : offsets_of(own, row_major(padded))) plain[place] = *next++;
  Codes codes;
  for (const int64_t place : places_before_tiling(padded)) codes.push_back(plain[place]);
  return codes;
}

/// A scale for each block, in row-major order, from given scales of any accepted shape.
Codes spread(const Array& scale, const Shape& own, ScaleForm form) {
  if (scale.codes().size() == 1) return Codes(size_of(own), scale.codes()[0]);
  if (scale.shape().size() != own.size()) return scale.codes();
  Codes plain = scale.codes();
  if (form == ScaleForm::tiles_32x8) {
    auto next = scale.codes().begin();
    for (const int64_t place : places_before_tiling(scale.shape())) plain[place] = *next++;
  }
  Shape strides = row_major(scale.shape());
  for (size_t i = 0; i < own.size(); ++i) strides[i] *= scale.shape()[i] == 1 ? 0 : 1;
  Codes codes;
  for (const int64_t offset : offsets_of(own, strides)) codes.push_back(plain.at(offset));
  return codes;
}

Scalar number_in(const Array& scale) {
  return double(oracle::scale_value(scale.type(), scale.codes().at(0)));
}

Real element(const Array& x, size_t i) {
  return oracle::as_float32(oracle::value(x.type(), x.codes()[i]));
}

Codes measured(const Array& x, const Block& block, const Recipe& recipe) {
  const std::vector<int64_t> blocks = blocks_of(x.shape(), block);
  std::vector<Real> amax(size_of(shape_of_scales(x.shape(), block)));
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Real value = element(x, i);
    Real& greatest = amax.at(blocks[i]);
    if (std::isfinite(value) && std::fabs(value) > greatest) greatest = std::fabs(value);
    if (oracle::spoils_block(recipe, value)) greatest = NAN;
  }
  Codes scales;
  for (const Real a : amax) {
    scales.push_back(
        oracle::scale_code(recipe.scale_type, std::isnan(a) ? a : oracle::choose_scale(recipe, a)));
  }
  return scales;
}

/// What quantize or fake_quantize writes, given a scale for each block.
Codes quantized(const Array& x, const Block& block, const Recipe& recipe, const Codes& scales) {
  const std::vector<int64_t> blocks = blocks_of(x.shape(), block);
  Codes codes;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Real scale = oracle::scale_value(recipe.scale_type, scales.at(blocks[i]));
    std::optional<uint16_t> noise;
    if (recipe.seed) noise = oracle::noise(*recipe.seed, recipe.step.value_or(0), i);
    const uint64_t code = oracle::quantize(recipe, element(x, i), scale, noise);
    if (recipe.is_fake) {
      codes.push_back(oracle::dequantize(x.type(), oracle::code_value(recipe.format, code), scale));
    } else if (recipe.format == DType::float4_e2m1fn_x2 && i % 2 == 1) {
      codes.back() += 16 * code;
    } else {
      codes.push_back(code);
    }
  }
  return codes;
}

/// A recipe's options, the arrays that they point to, and the output that they lead to.
class Quantizing {
 public:
  Quantizing(const Backend& backend, const Array& x, const Block& block, const Recipe& recipe,
             const Codes& scales, const Layout& layout)
      : out(Array::expecting(backend, recipe.is_fake ? x.type() : recipe.format, layout,
                             quantized(x, block, recipe, scales))),
        options{recipe.rule,      recipe.bound,  recipe.amax_limit,
                recipe.min_scale, recipe.divide, recipe.overflow},
        from_(x.type()) {
    const auto one_float = [&](Real value) {
      return Array(backend, DType::float32, {{}}, {oracle::nearest(DType::float32, value)});
    };
    if (recipe.form == ScaleForm::tiles_32x8) options.scale_layout = ScaleLayout::tiles_32x8;
    if (recipe.seed) options.seed = Seed{*recipe.seed};
    if (recipe.seed && recipe.step) {
      seed_.emplace(backend, DType::int64, Layout{{2}}, Codes{*recipe.seed, *recipe.step});
      options.seed = Seed{.array = seed_->in()};
    }
    if (recipe.amax_limit && recipe.limit_is_array) {
      options.amax_limit = std::nullopt;
      options.amax_limit_array = limit_.emplace(one_float(*recipe.amax_limit)).in();
    }
    if (recipe.amax_so_far) {
      options.amax_out = amax_out_.emplace(one_float(*recipe.amax_so_far)).out();
      amax_ = *recipe.amax_so_far;
      for (size_t i = 0; i < x.codes().size(); ++i) {
        amax_ = std::max(amax_, std::isfinite(element(x, i)) ? std::fabs(element(x, i)) : 0);
      }
    }
  }

  AssertionResult is_as_expected() const {
    if (amax_out_) {
      AssertionResult result = amax_out_->holds({oracle::nearest(DType::float32, amax_)});
      if (!result) return result << " in amax_out";
    }
    return out.is_as_expected() << " from " << oracle::name(from_);
  }

  const Array out;
  QuantizeOptions options;

 private:
  DType from_;
  std::optional<Array> seed_;
  std::optional<Array> limit_;
  std::optional<Array> amax_out_;
  Real amax_ = 0;
};

}  // namespace

Shape shape_of_scales(const Shape& shape, const Block& block, ScaleForm form) {
  const Dims dims = scale_shape(shape, block);
  Shape scales(dims.begin(), dims.end());
  if (form == ScaleForm::tiles_32x8 && scales.size() >= 2) {
    scales.end()[-2] = (scales.end()[-2] + 31) / 32 * 32;
    scales.back() = (scales.back() + 7) / 8 * 8;
  }
  return scales;
}

Shape packed_shape(Shape shape, DType type) {
  if (type == DType::float4_e2m1fn_x2 && !shape.empty()) shape.back() /= 2;
  return shape;
}

AssertionResult ScalingChecks::quantizes(const Array& x, const Block& block, const Recipe& recipe,
                                         const Layout& out, const Shape& scale_strides) const {
  Codes scales = measured(x, block, recipe);
  const Quantizing call(backend(), x, block, recipe, scales, out);
  Shape shape = shape_of_scales(x.shape(), block, recipe.form);
  if (recipe.form == ScaleForm::tiles_32x8) {
    shape.end()[-2] += recipe.spare_rows;
    scales = tiled(scales, shape_of_scales(x.shape(), block), shape);
  }
  const Array scale =
      Array::expecting(backend(), recipe.scale_type, {shape, scale_strides}, scales);
  backend().run([&](const Context& on) {
    recipe.is_fake
        ? fake_quantize(on, x.in(), block, recipe.format, call.out.out(), scale.out(), call.options)
        : quantize(on, x.in(), block, call.out.out(), scale.out(), call.options);
  });
  if (AssertionResult result = scale.is_as_expected(); !result)
    return result << " among the scales";
  return call.is_as_expected();
}

AssertionResult ScalingChecks::quantizes(const Array& x, const Array& scale, const Block& block,
                                         Recipe recipe, const Layout& layout) const {
  recipe.scale_type = scale.type();
  const Quantizing call(backend(), x, block, recipe,
                        spread(scale, shape_of_scales(x.shape(), block), recipe.form), layout);
  const Output out = call.out.out();
  backend().run([&](const Context& on) {
    if (recipe.form == ScaleForm::number) {
      recipe.is_fake
          ? fake_quantize_static(on, x.in(), number_in(scale), recipe.format, out, call.options)
          : quantize_static(on, x.in(), number_in(scale), out, call.options);
    } else {
      recipe.is_fake
          ? fake_quantize_static(on, x.in(), scale.in(), block, recipe.format, out, call.options)
          : quantize_static(on, x.in(), scale.in(), block, out, call.options);
    }
  });
  return call.is_as_expected();
}

AssertionResult ScalingChecks::dequantizes(const Array& q, const Array& scale, const Block& block,
                                           DType to, const Layout& layout, ScaleForm form) const {
  const Codes scales = spread(scale, shape_of_scales(layout.shape, block), form);
  const std::vector<int64_t> blocks = blocks_of(layout.shape, block);
  Codes expected(blocks.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    const uint64_t code = q.type() == DType::float4_e2m1fn_x2
                              ? q.codes().at(i / 2) / (i % 2 == 0 ? 1 : 16) % 16
                              : q.codes().at(i);
    expected[i] = oracle::dequantize(to, oracle::code_value(q.type(), code),
                                     oracle::scale_value(scale.type(), scales.at(blocks[i])));
  }
  const Array out = Array::expecting(backend(), to, layout, expected);
  backend().run([&](const Context& on) {
    if (form == ScaleForm::number) return dequantize(on, q.in(), number_in(scale), out.out());
    if (form == ScaleForm::plain) return dequantize(on, q.in(), scale.in(), block, out.out());
    dequantize(on, q.in(), scale.in(), block, ScaleLayout::tiles_32x8, out.out());
  });
  return out.is_as_expected() << " from " << oracle::name(q.type());
}

AssertionResult ScalingChecks::converts_to_fnuz(const Array& q, const Array& scale,
                                                ScaleForm form) const {
  const DType to =
      q.type() == DType::float8_e4m3fn ? DType::float8_e4m3fnuz : DType::float8_e5m2fnuz;
  Codes codes = q.codes();
  for (uint64_t& code : codes) {
    const Real value = oracle::value(q.type(), code);
    code = oracle::code(to, std::isfinite(value) ? value / 2 : Real(NAN));
  }
  Codes scales = scale.codes();
  for (uint64_t& code : scales) code = oracle::doubled_scale(scale.type(), code);
  const Array out = Array::expecting(backend(), to, {q.shape()}, codes);
  const Array doubled = Array::expecting(backend(), scale.type(), {scale.shape()}, scales);
  backend().run([&](const Context& on) {
    form == ScaleForm::number ? to_fnuz(on, q.in(), number_in(scale), out.out(), doubled.out())
                              : to_fnuz(on, q.in(), scale.in(), out.out(), doubled.out());
  });
  if (AssertionResult result = doubled.is_as_expected(); !result)
    return result << " among the scales";
  return out.is_as_expected();
}

}  // namespace nan8::testing
