#include <cfloat>
#include <cmath>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

Codes broadcast(const Array& x, const Shape& shape) {
  Shape strides = row_major(x.shape());
  for (size_t i = 0; i < strides.size(); ++i) strides[i] *= x.shape()[i] == 1 ? 0 : 1;
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  Codes codes;
  for (const int64_t offset : offsets_of(shape, strides)) codes.push_back(x.codes()[offset]);
  return codes;
}

template <class Expected>
AssertionResult maps(const Backend& backend, const Array& x, DType to, const Layout& layout,
                     Expected expected,
                     const std::function<void(const Context&, const Output&)>& call) {
  Codes codes = broadcast(x, layout.shape);
  for (uint64_t& code : codes) code = expected(code);
  const Array out = Array::expecting(backend, to, layout, std::move(codes));
  backend.run([&](const Context& on) { call(on, out.out()); });
  return out.is_as_expected() << " from " << oracle::name(x.type());
}

}  // namespace

Real value_of(Scalar scalar) {
  if (scalar.dtype == NAN8_FLOAT64) return scalar.value.float64;
  return scalar.dtype == NAN8_INT64 ? Real(scalar.value.int64) : Real(scalar.value.uint64);
}

uint64_t largest_code(DType type) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): every type has a value below DBL_MAX
  return oracle::neighbours(type, DBL_MAX).below.value();
}

AssertionResult ElementwiseChecks::casts(const Array& x, DType to, Overflow overflow,
                                         const Layout& out) const {
  return maps(
      backend(), x, to, out,
      [&](uint64_t code) { return oracle::cast(to, x.type(), code, overflow); },
      [&](const Context& on, const Output& y) { cast(on, x.in(), y, {overflow}); });
}

AssertionResult ElementwiseChecks::casts_stochastically(const Array& x, DType to, Overflow overflow,
                                                        const Layout& out, uint64_t seed,
                                                        const Array* seed_and_step) const {
  const Codes words = seed_and_step != nullptr ? seed_and_step->codes() : Codes{seed, 0};
  CastOptions options{overflow, Seed{seed}};
  if (seed_and_step != nullptr) options.seed = Seed{seed, seed_and_step->in()};
  uint64_t position = 0;
  const auto expected = [&](uint64_t code) {
    return oracle::cast(to, x.type(), code, overflow,
                        oracle::noise(words[0], words[1], position++));
  };
  return maps(backend(), x, to, out, expected,
              [&](const Context& on, const Output& y) { cast(on, x.in(), y, options); });
}

AssertionResult ElementwiseChecks::picks(const Array& a, const Array& b, Rule rule,
                                         const Layout& out) const {
  const Codes others = broadcast(b, out.shape);
  auto other = others.begin();
  return maps(
      backend(), a, a.type(), out,
      [&](uint64_t code) { return oracle::pick(rule.side, a.type(), rule.nan, code, *other++); },
      [&](const Context& on, const Output& y) {
        if (rule.side == Side::max) maximum(on, a.in(), b.in(), y, {rule.nan});
        if (rule.side == Side::min) minimum(on, a.in(), b.in(), y, {rule.nan});
      });
}

AssertionResult ElementwiseChecks::picks_scalar(const Array& a, Scalar b, Rule rule,
                                                const Layout& out) const {
  const uint64_t other =
      (oracle::is_float(a.type()) ? oracle::nearest : oracle::code)(a.type(), value_of(b));
  return maps(
      backend(), a, a.type(), out,
      [&](uint64_t code) { return oracle::pick(rule.side, a.type(), rule.nan, code, other); },
      [&](const Context& on, const Output& y) {
        if (rule.side == Side::max) maximum(on, a.in(), b, y, {rule.nan});
        if (rule.side == Side::min) minimum(on, a.in(), b, y, {rule.nan});
      });
}

AssertionResult ElementwiseChecks::clamps(const Array& x, std::optional<Scalar> lo,
                                          std::optional<Scalar> hi, NanPolicy nan,
                                          const Layout& out) const {
  const DType type = x.type();
  const auto bound = [&](uint64_t code, Side side, std::optional<Scalar> given) {
    if (!given) return oracle::pick(side, type, nan, code, code);
    const auto [below, above] = oracle::neighbours(type, value_of(*given));
    const std::optional<uint64_t> inward = side == Side::max ? above : below;
    return inward ? oracle::pick(side, type, nan, code, *inward) : code;  // or the call is refused
  };
  return maps(
      backend(), x, type, out,
      [&](uint64_t code) { return bound(bound(code, Side::max, lo), Side::min, hi); },
      [&](const Context& on, const Output& y) { clamp(on, x.in(), lo, hi, y, {nan}); });
}

AssertionResult ElementwiseChecks::clamps_to_arrays(const Array& x, const Array* lo,
                                                    const Array* hi, NanPolicy nan,
                                                    const Layout& out) const {
  const DType type = x.type();
  const Codes lows = lo != nullptr ? broadcast(*lo, out.shape) : Codes{};
  const Codes highs = hi != nullptr ? broadcast(*hi, out.shape) : Codes{};
  size_t i = 0;
  const auto expected = [&](uint64_t code) {
    code = oracle::pick(Side::max, type, nan, code, lo != nullptr ? lows[i] : code);
    code = oracle::pick(Side::min, type, nan, code, hi != nullptr ? highs[i] : code);
    ++i;
    return code;
  };
  const auto input = [](const Array* bound) {
    return bound != nullptr ? std::optional(bound->in()) : std::nullopt;
  };
  return maps(backend(), x, type, out, expected, [&](const Context& on, const Output& y) {
    clamp_arrays(on, x.in(), input(lo), input(hi), y, {nan});
  });
}

AssertionResult ElementwiseChecks::classifies(const Array& x, Kind kind, const Layout& out) const {
  return maps(
      backend(), x, DType::boolean, out,
      [&](uint64_t code) {
        const Real value = oracle::value(x.type(), code);
        return std::array{std::isnan(value), std::isinf(value), std::isfinite(value)}[int(kind)];
      },
      [&](const Context& on, const Output& y) {
        std::array{isnan, isinf, isfinite}[int(kind)](on, x.in(), y);
      });
}

AssertionResult ElementwiseChecks::scans(const Array& x) const {
  Codes expected{0, 0, ~uint64_t{0}};
  for (size_t i = x.codes().size(); i-- > 0;) {
    const Real value = oracle::value(x.type(), x.codes()[i]);
    if (std::isfinite(value)) continue;
    ++expected[std::isnan(value) ? 0 : 1];
    expected[2] = i;
  }
  const Array out = Array::expecting(backend(), DType::int64,
                                     {{3}, {x.codes().size() % 2 == 0 ? 1 : -2}}, expected);
  backend().run([&](const Context& on) { scan_nonfinite(on, x.in(), out.out()); });
  return out.is_as_expected() << " from " << oracle::name(x.type());
}

}  // namespace nan8::testing
