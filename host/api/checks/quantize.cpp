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

template <class Stored>
void check_values(const Tensor& scale, uint32_t most) {
  const auto* values = static_cast<const Stored*>(scale.data);
  const auto is_bad = [most](Stored stored) {
    return rules::read_scale(stored) - rules::smallest_scale > most - rules::smallest_scale;
  };
  Axes axes = axes_of(scale);
  axes.sort_by(0);
  axes.merge();
  Stored found = 0;
  for (int64_t first = 0; first < scale.size; first += axes.axis[0].extent) {
    const Stored* run = values + axes.offsets(first)[0];
    for (int64_t i = 0; i < axes.axis[0].extent; ++i)
      found |= is_bad(run[i * axes.axis[0].stride[0]]);
  }
  if (found == 0) return;

  axes = axes_of(scale);
  int64_t position = 0;
  while (!is_bad(values[axes.offsets(position)[0]])) ++position;
  const uint32_t bad = rules::read_scale(values[axes.offsets(position)[0]]);
  const bool is_nan = sizeof(Stored) == 1 && bad == f32::infinity;
  refuse(NAN8_BAD_VALUE, scale.name, " is ", value_of(is_nan ? f32::nan : bad),
         " at row-major position ", position,
         rules::is_good_scale(bad) ? ", which is too large to double"
                                   : ", but a scale is finite and at least 2^-127");
}

uint32_t read_float32(const char* name, const nan8_scalar* given, uint32_t least, uint32_t most,
                      const char* range) {
  const auto bits = uint32_t(read_scalar(name, given, float32));
  if (bits < least || bits > most) {
    refuse(NAN8_BAD_VALUE, name, " is ", value_of(bits), " as a float32, but should be ", range);
  }
  return bits;
}

uint32_t read_min_scale(const nan8_scalar* given, ScaleRule rule) {
  const char* name = "options->min_scale";
  if (rule == ScaleRule::exact) {
    return read_float32(name, given, rules::smallest_scale, f32::largest,
                        "finite and at least 2^-127");
  }
  const uint32_t least = read_float32(name, given, rules::smallest_scale,
                                      f32::largest - f32::mantissa, "from 2^-127 to 2^127");
  return least == rules::smallest_scale ? least : (least + f32::mantissa) & ~f32::mantissa;
}

}  // namespace

void check_scale_type(const TensorType& scale) {
  if (scale.dtype != DType::float32 && scale.dtype != DType::float8_e8m0fnu) {
    refuse(NAN8_BAD_TYPE, scale.name, " is ", scale.format.name,
           ", but scales are float32 or float8_e8m0fnu");
  }
}

void check_scale_values(const nan8_context& context, const Tensor& scale, uint32_t most) {
  if (context.backend != NAN8_BACKEND_CPU) return;
  with_stored_scale(scale.format.bytes(),
                    [&]<class Stored>(Stored) { check_values<Stored>(scale, most); });
}

rules::ChooseScale read_scale_options(const nan8_quantize_options& options, const rules::Format& to,
                                      const TensorType& scale) {
  const bool is_e8m0 = scale.dtype == DType::float8_e8m0fnu;
  ScaleRule rule = read_enum("options->scale_rule", options.scale_rule, ScaleRule::pow2_floor);
  if (rule == ScaleRule::by_scale_type) rule = is_e8m0 ? ScaleRule::pow2_ceil : ScaleRule::exact;
  if (rule == ScaleRule::exact && is_e8m0) {
    refuse(NAN8_BAD_VALUE, "options->scale_rule is exact, but ", scale.name, " is ",
           scale.format.name, ", which holds only powers of two");
  }
  const uint64_t bound = options.bound != nullptr
                             ? read_exact_magnitude("options->bound", options.bound, to)
                             : to.largest();
  rules::ChooseScale choose{rule, uint32_t(rules::widen_magnitude(float32, to, bound)),
                            f32::largest, is_e8m0 ? rules::smallest_scale : f32::smallest_normal};
  if (options.amax_limit != nullptr) {
    choose.amax_limit =
        read_float32("options->amax_limit", options.amax_limit, 1, f32::infinity, "above 0");
  }
  if (options.min_scale != nullptr) choose.min_scale = read_min_scale(options.min_scale, rule);
  return choose;
}

}  // namespace nan8
