#include <algorithm>

#include "tests/fuzz/arbitrary_call.hpp"
#include "tests/fuzz/arguments.hpp"

namespace nan8::testing {

using enum DType;

ArbitraryCalls::Verdict ArbitraryCalls::call_elementwise(Arguments& a) const {
  Random& random = a.random;
  const int64_t which = random.between(0, 6);
  const Shape shape = a.shape();
  const auto& x = a.input(a.type(which == 0 ? float_types() : number_types()), shape);
  const nan8_min_max_options options{0, a.choice(2)};
  const Rule rule{random.among(sides), NanPolicy(options.nan)};
  const bool is_max = rule.side == Side::max;
  if (which == 0) {
    const auto* words = random.one_in(4) ? &a.input(int64, {2}) : nullptr;
    const nan8_seed seed{random.bits(), words != nullptr ? &words->c : nullptr};
    const bool has_seed = words != nullptr || random.one_in(3);
    const nan8_cast_options how{sizeof(how), a.choice(2), has_seed ? &seed : nullptr};
    const auto& out = a.output(random.among(float_types()), shape);
    a.call(nan8_cast, 0, x, out, &how);
    return [=, this, &x, &out] {
      if (!has_seed) return casts(x.array, out.type(), Overflow(how.overflow), out.layout);
      return casts_stochastically(x.array, out.type(), Overflow(how.overflow), out.layout,
                                  seed.value, words != nullptr ? &words->array : nullptr);
    };
  }
  if (which == 1) {
    const Kind kind = random.among(kinds);
    const auto& out = a.output(boolean, shape);
    a.call(std::array{nan8_isnan, nan8_isinf, nan8_isfinite}[int(kind)], 0, x, out);
    return [=, this, &x, &out] { return classifies(x.array, kind, out.layout); };
  }
  if (which == 2) {
    a.call(nan8_scan_nonfinite, 0, x, a.output(int64, {3}));
    return [this, &x] { return scans(x.array); };
  }

  const auto& out = a.output(x.type(), shape);
  Verdict verdict;
  const auto broadcast_input = [&] {
    Shape other(shape.begin() + random.between(0, std::ssize(shape) / 2), shape.end());
    for (int64_t& extent : other) extent = random.one_in(4) ? 1 : extent;
    return &a.input(x.type(), other);
  };
  if (which == 3) {
    const auto& b = *broadcast_input();
    a.call(is_max ? nan8_maximum : nan8_minimum, 0, x, b, out, &options);
    verdict = [=, this, &x, &b, &out] { return picks(x.array, b.array, rule, out.layout); };
  } else if (which == 4) {
    const Scalar b = a.number();
    a.call(is_max ? nan8_maximum_scalar : nan8_minimum_scalar, 0, x, &b, out, &options);
    verdict = [=, this, &x, &out] { return picks_scalar(x.array, b, rule, out.layout); };
  } else if (which == 5) {
    const auto* lo = random.one_in(4) ? nullptr : broadcast_input();
    const auto* hi = random.one_in(4) ? nullptr : broadcast_input();
    a.call(nan8_clamp_arrays, 0, x, lo != nullptr ? &lo->c : nullptr,
           hi != nullptr ? &hi->c : nullptr, out, &options);
    verdict = [=, this, &x, &out] {
      return clamps_to_arrays(x.array, lo != nullptr ? &lo->array : nullptr,
                              hi != nullptr ? &hi->array : nullptr, rule.nan, out.layout);
    };
  } else {
    const auto lo = a.optional_number();
    const auto hi = a.optional_number();
    a.call(nan8_clamp, 0, x, pointer_to(lo), pointer_to(hi), out, &options);
    verdict = [=, this, &x, &out] { return clamps(x.array, lo, hi, rule.nan, out.layout); };
  }
  return rule.nan == NanPolicy::assume_none ? unspecified : verdict;
}

}  // namespace nan8::testing
