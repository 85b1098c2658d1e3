/// Casts, min and max, and tests for NaN.
#include "python/src/operations/families.hpp"
#include "python/src/operations/parameters.hpp"

namespace nan8::binding {
namespace {

using Nan = Choice<"nan", "propagate", "ignore", "assume_none">;

/// An operand as nan8_describe takes it: a number has no say in a result's type or shape.
template <class Operand>
const nan8_tensor* if_array(const Operand& operand) {
  if constexpr (Operand::described.kind == Kind::array) return operand;
  return nullptr;
}

void cast(Call& call, Array<"x"> x, Type<"dtype"> dtype, Overflow overflow, Rounding rounding,
          SeedValue seed, SeedArray seed_array) {
  const Noise noise(rounding, seed, seed_array);
  const nan8_cast_options options{
      .size = sizeof(options), .overflow = overflow, .seed = noise.seed()};
  const auto* out =
      call.prepare(NAN8_OPERATION_CAST, {x}, {.dtype = dtype}, Call::first_like_input);
  call.run(nan8_cast, x, out, &options);
}

template <auto Function, class Second>
void pick(Call& call, Array<"a"> a, Second b, Nan nan) {
  const nan8_min_max_options options{.size = sizeof(options), .nan = nan};
  const auto* out =
      call.prepare(NAN8_OPERATION_MIN_MAX, {a, if_array(b)}, {}, Call::first_like_input);
  call.run(Function, a, b, out, &options);
}

template <auto Function, class Lo, class Hi>
void clamp(Call& call, Array<"x"> x, Lo lo, Hi hi, Nan nan) {
  const nan8_min_max_options options{.size = sizeof(options), .nan = nan};
  const auto* out = call.prepare(NAN8_OPERATION_CLAMP, {x, if_array(lo), if_array(hi)}, {},
                                 Call::first_like_input);
  call.run(Function, x, lo, hi, out, &options);
}

template <auto Function>
void classify(Call& call, Array<"x"> x) {
  call.run(Function, x, call.prepare(NAN8_OPERATION_CLASSIFY, {x}, {}, Call::first_like_input));
}

void scan_nonfinite(Call& call, Array<"x"> x) {
  call.run(nan8_scan_nonfinite, x, call.prepare(NAN8_OPERATION_SCAN, {x}, {}));
}

constexpr Operation all[] = {
    operation<cast, "out">("cast"),
    operation<pick<nan8_maximum, Array<"b">>, "out">("maximum"),
    operation<pick<nan8_minimum, Array<"b">>, "out">("minimum"),
    operation<pick<nan8_maximum_scalar, Number<"b">>, "out">("maximum_scalar"),
    operation<pick<nan8_minimum_scalar, Number<"b">>, "out">("minimum_scalar"),
    operation<clamp<nan8_clamp, OptionalNumber<"lo">, OptionalNumber<"hi">>, "out">("clamp"),
    operation<clamp<nan8_clamp_arrays, OptionalArray<"lo">, OptionalArray<"hi">>, "out">(
        "clamp_arrays"),
    operation<classify<nan8_isnan>, "out">("isnan"),
    operation<classify<nan8_isinf>, "out">("isinf"),
    operation<classify<nan8_isfinite>, "out">("isfinite"),
    operation<scan_nonfinite, "out">("scan_nonfinite"),
};

}  // namespace

std::span<const Operation> elementwise_operations() { return all; }

}  // namespace nan8::binding
