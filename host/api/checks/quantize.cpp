#include "host/api/checks/quantize.hpp"

#include "host/api/checks/options.hpp"
#include "host/api/checks/scalar_operand.hpp"
#include "host/plan/quantize/jobs.hpp"
#include "nan8/rules/convert.hpp"

namespace nan8 {
namespace {

namespace f32 = rules::f32;
constexpr rules::Format float32 = rules::format_of(DType::float32);

/// Widened by its bits, since the caller may have subnormals flushed to zero.
double value_of(uint32_t bits) {
  return std::bit_cast<double>(
      rules::widen<uint64_t>(rules::format_of(DType::float64), float32, bits));
}

Axes axes_of(const Tensor& tensor) {
  Axes axes;
  for (int i = tensor.rank() - 1; i >= 0; --i) axes.push({tensor.shape[i], {tensor.strides[i]}});
  return axes;
}

/// Looks in memory order, which vectorizes, and only after a find for the first in row-major order.
template <class Scale, class IsBad>
void check_values(const Tensor& scale, IsBad is_bad, const char* why) {
  const auto* codes = static_cast<const BitsOf<Scale>*>(scale.data);
  Axes axes = axes_of(scale);
  axes.sort_by(0);
  axes.merge();
  BitsOf<Scale> found = 0;
  for (int64_t first = 0; first < scale.size; first += axes.axis[0].extent) {
    const auto* row = codes + axes.offsets(first)[0];
    for (int64_t i = 0; i < axes.axis[0].extent; ++i)
      found |= is_bad(row[i * axes.axis[0].stride[0]]);
  }
  if (found == 0) return;

  axes = axes_of(scale);
  int64_t position = 0;
  while (!is_bad(codes[axes.offsets(position)[0]])) ++position;
  refuse(NAN8_BAD_VALUE, scale.name, " is ",
         value_of(rules::read_scale<Scale>(codes[axes.offsets(position)[0]])),
         " at row-major position ", position, why);
}

uint32_t read_float32(const char* name, const nan8_scalar* given, uint32_t least, uint32_t most,
                      const char* range) {
  const auto bits = uint32_t(read_scalar(name, given, float32));
  if (bits < least || bits > most) {
    refuse(NAN8_BAD_VALUE, name, " is ", value_of(bits), " as a float32, but should be ", range);
  }
  return bits;
}

uint32_t read_min_scale(const nan8_scalar* given, bool gives_powers_of_two) {
  const char* name = "options->min_scale";
  if (!gives_powers_of_two) {
    return read_float32(name, given, rules::smallest_scale, f32::largest,
                        "finite and at least 2^-127");
  }
  const uint32_t least = read_float32(name, given, rules::smallest_scale,
                                      f32::largest - f32::mantissa, "from 2^-127 to 2^127");
  return least == rules::smallest_scale ? least : (least + f32::mantissa) & ~f32::mantissa;
}

}  // namespace

void check_can_divide_by(const Tensor& scale) {
  with_scale_type(scale.dtype, [&]<class Scale>(Scale) {
    check_values<Scale>(
        scale,
        [](BitsOf<Scale> code) { return !rules::is_good_scale(rules::read_scale<Scale>(code)); },
        ", but a scale is finite and at least 2^-127");
  });
}

void check_can_double(const Tensor& scale) {
  with_scale_type(scale.dtype, [&]<class Scale>(Scale) {
    const rules::DoubleScale<BitsOf<Scale>> rule(scale.format);
    check_values<Scale>(
        scale, [rule](BitsOf<Scale> code) { return rule.overflows(code); },
        ", which is too large to double");
  });
}

void check_can_limit_by(const Tensor& limit) {
  check_values<float>(
      limit, [](uint32_t code) { return code == 0 || code > f32::infinity; },
      ", but should be above 0");
}

void check_one_float32(const TensorType& tensor) {
  if (tensor.dtype != DType::float32)
    refuse(NAN8_BAD_TYPE, tensor.name, " is ", tensor.format.name, ", but should be float32");
  if (tensor.size != 1)
    refuse(NAN8_BAD_VALUE, tensor.name, " has shape ", tensor.shape, ", but should be one value");
}

ScaleLayout read_scale_layout(const char* name, int64_t layout) {
  if (layout != NAN8_SCALE_LAYOUT_PLAIN && layout != NAN8_SCALE_LAYOUT_32X8)
    refuse(NAN8_BAD_VALUE, name, " is ", layout, ", which is not one of 0 to 1");
  return ScaleLayout(layout);
}

Overflow read_overflow(const nan8_quantize_options& options, const rules::Format& to) {
  const Overflow overflow = read_enum("options->overflow", options.overflow, Overflow::nan);
  if (overflow == Overflow::nan && !to.has_nan())
    refuse(NAN8_BAD_VALUE, "options->overflow is nan, but ", to.name, " has no NaN");
  return overflow;
}

rules::ChooseScale read_scale_options(const nan8_quantize_options& options, const rules::Format& to,
                                      const TensorType& scale) {
  const ScaleRule rule = read_enum("options->scale_rule", options.scale_rule, ScaleRule::pow2_even);
  const uint64_t bound =
      options.bound != nullptr ? read_exact_magnitude("options->bound", options.bound, to) : 0;
  rules::ChooseScale choose = rules::scale_chooser(
      to, scale.dtype, rule, uint32_t(rules::widen_magnitude(float32, to, bound)));
  if (scale.dtype == DType::float8_e8m0fnu && choose.gives_powers_of_two == 0) {
    refuse(NAN8_BAD_VALUE, "options->scale_rule is ",
           rule == ScaleRule::exact ? "exact" : "reciprocal", ", but ", scale.name, " is ",
           scale.format.name, ", which holds only powers of two");
  }
  if (options.amax_limit != nullptr) {
    if (options.amax_limit_array != nullptr)
      refuse(NAN8_BAD_VALUE, "options->amax_limit and options->amax_limit_array are both set");
    choose.amax_limit =
        read_float32("options->amax_limit", options.amax_limit, 1, f32::infinity, "above 0");
  }
  if (options.min_scale != nullptr)
    choose.min_scale = read_min_scale(options.min_scale, choose.gives_powers_of_two != 0);
  return choose;
}

}  // namespace nan8
