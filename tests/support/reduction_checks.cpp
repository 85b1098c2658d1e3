#include <numeric>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

/// The expected outputs, one reduced range at a time.
class Expected {
 public:
  Expected(const Array& x, const Reduction& how) : x_(x), how_(how) {}

  void add(int64_t first, int64_t count, int64_t stride, int64_t index_base = 0) {
    add(count, [=](int64_t i) { return first + i * stride; }, index_base);
  }

  /// `position(i)` is the row-major position of the range's i-th element.
  template <std::invocable<int64_t> Position>
  void add(int64_t count, const Position& position, int64_t index_base = 0) {
    const auto [side, nan] = how_.rule;
    const DType type = x_.type();
    range_.resize(count);
    for (int64_t i = 0; i < count; ++i) range_[i] = x_.codes()[position(i)];
    const int64_t index = oracle::winner(side, type, nan, range_);
    indices_.push_back(index < 0 ? index : index + index_base);

    uint64_t value = oracle::identity(side, type, nan);
    if (count == 0) {
      if (how_.empty) value = oracle::code(type, *how_.empty);
    } else if (how_.outputs == Outputs::values) {
      for (const uint64_t code : range_) value = oracle::pick(side, type, nan, value, code);
    } else {
      value = range_[index];
    }
    values_.push_back(value);
  }

  /// `call` gets the values and the indices.
  AssertionResult matches(
      const Backend& backend, const Shape& shape, int64_t segments,
      const std::function<void(const Context&, const Output&, const Output&)>& call) {
    const auto layout = [&] {
      if (how_.scramble == nullptr) return Layout{shape};
      return Layout{shape, how_.scramble->strides(shape, false), how_.scramble->between(0, 3)};
    };
    const Array values = Array::expecting(backend, x_.type(), layout(), values_);
    const Array indices = Array::expecting(backend, how_.index_type, layout(), indices_);
    backend.run([&](const Context& on) { call(on, values.out(), indices.out()); },
                workspace_size(backend.context(), x_.in(), segments));
    AssertionResult result = ::testing::AssertionSuccess();
    if (how_.outputs != Outputs::values) result = indices.is_as_expected();
    if (result && how_.outputs != Outputs::indices) result = values.is_as_expected();
    return result << " from " << oracle::name(x_.type()) << ::testing::PrintToString(x_.shape());
  }

 private:
  const Array& x_;
  const Reduction& how_;
  Codes range_;
  Codes values_;
  Codes indices_;
};

bool is_among(const Shape& axes, int64_t axis, int64_t rank) {
  return std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) > 0;
}

}  // namespace

Shape reduced_shape(const Shape& shape, const Shape& axes, bool keep_axes) {
  Shape reduced;
  for (int64_t i = 0; i < std::ssize(shape); ++i) {
    if (!is_among(axes, i, std::ssize(shape))) {
      reduced.push_back(shape[i]);
    } else if (keep_axes) {
      reduced.push_back(1);
    }
  }
  return reduced;
}

Reduction any_reduction(Random& random) {
  return {.rule = {random.among(sides), random.among(nan_policies)},
          .outputs = Outputs(random.between(0, 2)),
          .index_type = random.one_in(3) ? DType::int32 : DType::int64,
          .keep_axis = random.one_in(2),
          .absolute = random.one_in(3),
          .empty = random.one_in(3) ? std::optional(3) : std::nullopt,
          .scramble = random.one_in(3) ? &random : nullptr};
}

AssertionResult ReductionChecks::reduces(const Array& x, int axis, const Reduction& how) const {
  const auto rank = std::ssize(x.shape());
  const bool is_whole = axis == all_axes || rank == 0;
  const auto first = is_whole ? 0 : (axis + rank) % rank;
  const auto last = is_whole ? rank : first + 1;
  const auto begin = x.shape().begin();
  const int64_t outer = size_of({begin, begin + first});
  const int64_t length = size_of({begin + first, begin + last});
  const int64_t inner = size_of({begin + last, begin + rank});

  Expected expected(x, how);
  for (int64_t i = 0; i < outer; ++i) {
    for (int64_t j = 0; j < inner; ++j) expected.add(i * length * inner + j, length, inner);
  }
  Shape shape = x.shape();
  std::fill(shape.begin() + first, shape.begin() + last, 1);
  if (!how.keep_axis) shape.erase(shape.begin() + first, shape.begin() + last);

  const MinMaxOptions options{how.rule.nan};
  const bool is_max = how.rule.side == Side::max;
  return expected.matches(backend(), shape, 0,
                          [&](const Context& on, const Output& values, const Output& indices) {
                            const Input in = x.in();
                            switch (how.outputs) {
                              case Outputs::indices:
                                return is_max ? argmax(on, in, axis, indices, options)
                                              : argmin(on, in, axis, indices, options);
                              case Outputs::both:
                                return is_max ? argmax(on, in, axis, values, indices, options)
                                              : argmin(on, in, axis, values, indices, options);
                              case Outputs::values:
                                return (is_max ? amax : amin)(on, in, axis, values, options);
                            }
                          })
         << " axis " << axis;
}

AssertionResult ReductionChecks::folds(const Array& x, const Shape& axes, Reduction how) const {
  how.outputs = Outputs::values;
  const Shape kept = reduced_shape(x.shape(), axes, true);
  Shape folded = x.shape();
  for (int64_t i = 0; i < std::ssize(folded); ++i) {
    if (!is_among(axes, i, std::ssize(folded))) folded[i] = 1;
  }
  const Shape strides = row_major(x.shape());
  const std::vector<int64_t> within = offsets_of(folded, strides);
  Expected expected(x, how);
  for (const int64_t first : offsets_of(kept, strides)) {
    expected.add(std::ssize(within), [&](int64_t i) { return first + within[i]; });
  }
  const auto fold = how.rule.side == Side::max ? amax_axes : amin_axes;
  return expected.matches(backend(), reduced_shape(x.shape(), axes, how.keep_axis), 0,
                          [&](const Context& on, const Output& values, const Output&) {
                            fold(on, x.in(), axes, values, {how.rule.nan});
                          })
         << " axes " << ::testing::PrintToString(axes);
}

AssertionResult ReductionChecks::reduces(const Array& x, const Array& offsets,
                                         const Reduction& how) const {
  const int64_t segments = std::ssize(offsets.codes()) - 1;
  const int64_t features = size_of({x.shape().begin() + 1, x.shape().end()});
  Expected expected(x, how);
  for (int64_t s = 0; s < segments; ++s) {
    const auto start = int64_t(offsets.codes()[s]);
    const int64_t length = int64_t(offsets.codes()[s + 1]) - start;
    for (int64_t j = 0; j < features; ++j) {
      expected.add(start * features + j, length, features, how.absolute ? start : 0);
    }
  }
  Shape shape = x.shape();
  shape[0] = segments;

  const Array bad = array(DType::int32, {0});
  const SegmentOptions options{how.rule.nan, how.absolute, how.empty,
                               static_cast<int32_t*>(bad.data())};
  const bool is_max = how.rule.side == Side::max;
  const AssertionResult result = expected.matches(
      backend(), shape, segments,
      [&](const Context& on, const Output& values, const Output& indices) {
        const Input in = x.in();
        const Input cuts = offsets.in();
        switch (how.outputs) {
          case Outputs::indices:
            return is_max ? segment_argmax(on, in, cuts, indices, options)
                          : segment_argmin(on, in, cuts, indices, options);
          case Outputs::both:
            return is_max ? segment_argmax(on, in, cuts, values, indices, options)
                          : segment_argmin(on, in, cuts, values, indices, options);
          case Outputs::values:
            return (is_max ? segment_max : segment_min)(on, in, cuts, values, options);
        }
      });
  return result ? bad.holds({0}) << " (the word for bad offsets)" : result;
}

Array ReductionChecks::offsets_for(const std::vector<int64_t>& lengths, int64_t first,
                                   DType type) const {
  Codes offsets{uint64_t(first)};
  for (const int64_t length : lengths) offsets.push_back(offsets.back() + length);
  return array(type, offsets);
}

}  // namespace nan8::testing
