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

/// The float32 nearest to 1 / `x`, for an fp8 value. It is worked out in integers, since the caller
/// may have set another rounding mode.
uint32_t reciprocal_of(uint32_t x) {
  const uint64_t significand = (x & f32::mantissa) + f32::smallest_normal;
  const uint64_t one = uint64_t{2} << (2 * f32::mantissa_bits);
  const uint32_t exponent = 2 * f32::bias - 2 - (x >> f32::mantissa_bits);
  return (exponent << f32::mantissa_bits) + uint32_t((one + significand / 2) / significand);
}

uint32_t read_float32(const char* name, const nan8_scalar* given, uint32_t least, uint32_t most,
                      const char* range) {
  const auto bits = uint32_t(read_scalar(name, given, float32));
  if (bits < least || bits > most) {
    refuse(NAN8_BAD_VALUE, name, " is ", value_of(bits), " as a float32, but should be ", range);
  }
  return bits;
}

bool gives_powers_of_two(ScaleRule rule) {
  return rule != ScaleRule::exact && rule != ScaleRule::reciprocal;
}

uint32_t read_min_scale(const nan8_scalar* given, ScaleRule rule) {
  const char* name = "options->min_scale";
  if (!gives_powers_of_two(rule)) {
    return read_float32(name, given, rules::smallest_scale, f32::largest,
                        "finite and at least 2^-127");
  }
  const uint32_t least = read_float32(name, given, rules::smallest_scale,
                                      f32::largest - f32::mantissa, "from 2^-127 to 2^127");
  return least == rules::smallest_scale ? least : (least + f32::mantissa) & ~f32::mantissa;
}

}  // namespace

void check_can_divide_by(const nan8_context& context, const Tensor& scale) {
  if (context.backend != NAN8_BACKEND_CPU) return;
  with_scale_type(scale.dtype, [&]<class Scale>(Scale) {
    check_values<Scale>(
        scale,
        [](BitsOf<Scale> code) { return !rules::is_good_scale(rules::read_scale<Scale>(code)); },
        ", but a scale is finite and at least 2^-127");
  });
}

void check_can_double(const nan8_context& context, const Tensor& scale) {
  if (context.backend != NAN8_BACKEND_CPU) return;
  with_scale_type(scale.dtype, [&]<class Scale>(Scale) {
    const rules::DoubleScale<BitsOf<Scale>> rule(scale.format);
    check_values<Scale>(
        scale, [rule](BitsOf<Scale> code) { return rule.overflows(code); },
        ", which is too large to double");
  });
}

rules::ChooseScale read_scale_options(const nan8_quantize_options& options, const rules::Format& to,
                                      const TensorType& scale) {
  const bool is_e8m0 = scale.dtype == DType::float8_e8m0fnu;
  ScaleRule rule = read_enum("options->scale_rule", options.scale_rule, ScaleRule::reciprocal);
  if (rule == ScaleRule::by_scale_type) rule = is_e8m0 ? ScaleRule::pow2_ceil : ScaleRule::exact;
  if (is_e8m0 && !gives_powers_of_two(rule)) {
    refuse(NAN8_BAD_VALUE, "options->scale_rule is ",
           rule == ScaleRule::exact ? "exact" : "reciprocal", ", but ", scale.name, " is ",
           scale.format.name, ", which holds only powers of two");
  }
  const uint64_t bound_code = options.bound != nullptr
                                  ? read_exact_magnitude("options->bound", options.bound, to)
                                  : to.largest();
  const auto bound = uint32_t(rules::widen_magnitude(float32, to, bound_code));
  rules::ChooseScale choose{.rule = rule,
                            .gives_powers_of_two = gives_powers_of_two(rule),
                            .bound = bound,
                            .reciprocal_of_bound = reciprocal_of(bound),
                            .amax_limit = f32::largest,
                            .min_scale = is_e8m0 ? rules::smallest_scale : f32::smallest_normal,
                            .rounds_to_bfloat16 = scale.dtype == DType::bfloat16};
  if (options.amax_limit != nullptr) {
    choose.amax_limit =
        read_float32("options->amax_limit", options.amax_limit, 1, f32::infinity, "above 0");
  }
  if (options.min_scale != nullptr) choose.min_scale = read_min_scale(options.min_scale, rule);
  return choose;
}

}  // namespace nan8
