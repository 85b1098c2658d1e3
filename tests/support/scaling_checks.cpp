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

/// A scale for each block, in row-major order, from given scales of any accepted shape.
Codes spread(const Array& scale, const Shape& own) {
  if (scale.codes().size() == 1) return Codes(size_of(own), scale.codes()[0]);
  if (scale.shape().size() != own.size()) return scale.codes();
  Shape strides = row_major(scale.shape());
  for (size_t i = 0; i < own.size(); ++i) strides[i] *= scale.shape()[i] == 1 ? 0 : 1;
  Codes codes;
  for (const int64_t offset : offsets_of(own, strides)) codes.push_back(scale.codes().at(offset));
  return codes;
}

template <class Expected>
Codes with_scales(const Array& x, const Block& block, DType scale_type, const Codes& scales,
                  Expected expected) {
  const std::vector<int64_t> blocks = blocks_of(x.shape(), block);
  Codes codes(blocks.size());
  for (size_t i = 0; i < codes.size(); ++i) {
    codes[i] = expected(oracle::value(x.type(), x.codes()[i]),
                        oracle::scale_value(scale_type, scales.at(blocks[i])));
  }
  return codes;
}

Codes quantized(const Array& x, const Block& block, const Recipe& recipe, const Codes& scales) {
  return with_scales(x, block, recipe.scale_type, scales, [&](Real value, Real scale) {
    return oracle::quantize(recipe, x.type() == DType::float64 ? oracle::as_float32(value) : value,
                            scale);
  });
}

QuantizeOptions options_for(const Recipe& recipe) {
  return {recipe.rule,      recipe.bound,  recipe.amax_limit,
          recipe.min_scale, recipe.divide, recipe.overflow};
}

}  // namespace

Shape shape_of_scales(const Shape& shape, const Block& block) {
  const Dims dims = scale_shape(shape, block);
  return {dims.begin(), dims.end()};
}

AssertionResult ScalingChecks::quantizes(const Array& x, const Block& block, const Recipe& recipe,
                                         const Layout& out, const Shape& scale_strides) const {
  const Shape shape = shape_of_scales(x.shape(), block);
  const std::vector<int64_t> blocks = blocks_of(x.shape(), block);
  std::vector<Real> amax(size_of(shape));
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Real value = oracle::value(x.type(), x.codes()[i]);
    if (std::isfinite(value)) amax.at(blocks[i]) = std::max(amax.at(blocks[i]), std::fabs(value));
  }
  Codes scales;
  for (const Real a : amax) {
    scales.push_back(
        oracle::scale_code(recipe.scale_type, oracle::choose_scale(recipe, oracle::as_float32(a))));
  }
  const Array scale =
      Array::expecting(backend(), recipe.scale_type, {shape, scale_strides}, scales);
  const Array q =
      Array::expecting(backend(), recipe.format, out, quantized(x, block, recipe, scales));
  backend().run([&](const Context& on) {
    quantize(on, x.in(), block, q.out(), scale.out(), options_for(recipe));
  });
  if (AssertionResult result = scale.is_as_expected(); !result)
    return result << " among the scales";
  return q.is_as_expected() << " from " << oracle::name(x.type());
}

AssertionResult ScalingChecks::quantizes(const Array& x, const Array& scale, const Block& block,
                                         Recipe recipe, const Layout& out) const {
  recipe.scale_type = scale.type();
  const Codes scales = spread(scale, shape_of_scales(x.shape(), block));
  const Array q =
      Array::expecting(backend(), recipe.format, out, quantized(x, block, recipe, scales));
  backend().run([&](const Context& on) {
    quantize_static(on, x.in(), scale.in(), block, q.out(), options_for(recipe));
  });
  return q.is_as_expected() << " from " << oracle::name(x.type());
}

AssertionResult ScalingChecks::dequantizes(const Array& q, const Array& scale, const Block& block,
                                           DType to, const Layout& layout) const {
  const Array out = Array::expecting(
      backend(), to, layout,
      with_scales(q, block, scale.type(), spread(scale, shape_of_scales(q.shape(), block)),
                  [&](Real value, Real s) { return oracle::dequantize(to, value, s); }));
  backend().run([&](const Context& on) { dequantize(on, q.in(), scale.in(), block, out.out()); });
  return out.is_as_expected() << " from " << oracle::name(q.type());
}

AssertionResult ScalingChecks::converts_to_fnuz(const Array& q, const Array& scale) const {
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
  backend().run(
      [&](const Context& on) { to_fnuz(on, q.in(), scale.in(), out.out(), doubled.out()); });
  if (AssertionResult result = doubled.is_as_expected(); !result)
    return result << " among the scales";
  return out.is_as_expected();
}

}  // namespace nan8::testing
