#include <numeric>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

/// The expected outputs, one reduced range at a time.
class Expected {
 public:
  Expected(const Array& x, const Reduction& how) : x_(x), how_(how) {}

  void add(int64_t first, int64_t count, int64_t stride) {
    add(count, [=](int64_t i) { return first + i * stride; });
  }

  /// `position(i)` is the row-major position of the range's i-th element.
  template <std::invocable<int64_t> Position>
  void add(int64_t count, const Position& position, int64_t index_base = 0) {
    const auto [side, nan] = how_.rule;
    const DType type = x_.type();
    range_.resize(count);
    for (int64_t i = 0; i < count; ++i) range_[i] = x_.codes()[position(i)];
    const int64_t index = oracle::winner(side, type, nan, range_);
    winners_.indices.push_back(index < 0 ? index : index + index_base);

    uint64_t value = oracle::identity(side, type, nan);
    if (count == 0) {
      if (how_.empty) value = oracle::code(type, *how_.empty);
    } else if (how_.outputs == Outputs::values) {
      for (const uint64_t code : range_) value = oracle::pick(side, type, nan, value, code);
    } else {
      value = range_[index];
    }
    winners_.values.push_back(value);
  }

  const Winners& winners() const { return winners_; }

 private:
  const Array& x_;
  const Reduction& how_;
  Codes range_;
  Winners winners_;
};

bool is_among(const Shape& axes, int64_t axis, int64_t rank) {
  return std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) > 0;
}

}  // namespace

AssertionResult Winners::are_written(
    const Backend& backend, const Array& x, const Shape& shape, const Reduction& how,
    size_t workspace,
    const std::function<void(const Context&, const Output&, const Output&)>& call) const {
  const auto layout = [&] {
    if (how.scramble == nullptr) return Layout{shape};
    return Layout{shape, how.scramble->strides(shape, false), how.scramble->between(0, 3)};
  };
  const Array value_array = Array::expecting(backend, x.type(), layout(), values);
  const Array index_array = Array::expecting(backend, how.index_type, layout(), indices);
  backend.run([&](const Context& on) { call(on, value_array.out(), index_array.out()); },
              workspace);
  AssertionResult result = ::testing::AssertionSuccess();
  if (how.outputs != Outputs::values) result = index_array.is_as_expected();
  if (result && how.outputs != Outputs::indices) result = value_array.is_as_expected();
  return result << " from " << oracle::name(x.type()) << ::testing::PrintToString(x.shape());
}

size_t segments_workspace(const Backend& backend, const Array& x, int64_t segments,
                          const Array* rows) {
  Shape shape = x.shape();
  if (rows != nullptr && !shape.empty()) shape[0] = size_of(rows->shape());
  return workspace_size(backend.context(), {nullptr, x.type(), shape}, segments);
}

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
  return expected.winners().are_written(
             backend(), x, shape, how, workspace_size(backend().context(), x.in()),
             [&](const Context& on, const Output& values, const Output& indices) {
               const Input in = x.in();
               switch (how.outputs) {
                 case Outputs::indices:
                   return is_max ? argmax(on, in, axis, indices, options)
                                 : argmin(on, in, axis, indices, options);
                 case Outputs::both:
                   return is_max ? argmax(on, in, axis, values, indices, options)
                                 : argmin(on, in, axis, values, indices, options);
                 case Outputs::values: return (is_max ? amax : amin)(on, in, axis, values, options);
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
  return expected.winners().are_written(
             backend(), x, reduced_shape(x.shape(), axes, how.keep_axis), how,
             workspace_size(backend().context(), x.in()),
             [&](const Context& on, const Output& values, const Output&) {
               fold(on, x.in(), axes, values, {how.rule.nan});
             })
         << " axes " << ::testing::PrintToString(axes);
}

AssertionResult ReductionChecks::reduces(const Array& x, const Array& offsets, const Reduction& how,
                                         const Array* rows) const {
  const int64_t segments = std::ssize(offsets.codes()) - 1;
  const int64_t features = size_of({x.shape().begin() + 1, x.shape().end()});
  Expected expected(x, how);
  for (int64_t s = 0; s < segments; ++s) {
    const auto start = int64_t(offsets.codes()[s]);
    const int64_t length = int64_t(offsets.codes()[s + 1]) - start;
    for (int64_t j = 0; j < features; ++j) {
      const auto position = [&](int64_t i) {
        return (rows != nullptr ? int64_t(rows->codes()[start + i]) : start + i) * features + j;
      };
      expected.add(length, position, how.absolute ? start : 0);
    }
  }
  Shape shape = x.shape();
  shape[0] = segments;

  const Array bad = array(DType::int32, {0});
  const SegmentOptions options{how.rule.nan, how.absolute, how.empty,
                               static_cast<int32_t*>(bad.data()),
                               rows != nullptr ? std::optional(rows->in()) : std::nullopt};
  const bool is_max = how.rule.side == Side::max;
  const AssertionResult result = expected.winners().are_written(
      backend(), x, shape, how, segments_workspace(backend(), x, segments, rows),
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

AssertionResult ReductionChecks::reports_bad_input(const Call& call, size_t workspace,
                                                   const Array& bad, const Array& values,
                                                   const Array& indices) const {
  bool is_refused = false;
  try {
    backend().run(call, workspace);
  } catch (const Error&) {
    is_refused = true;
  }
  if (is_refused == backend().is_gpu()) {
    return ::testing::AssertionFailure() << (is_refused ? nan8_last_error() : "it wasn't refused");
  }
  for (const Array* output : {&values, &indices}) {
    const AssertionResult intact =
        is_refused ? output->holds(output->codes()) : output->has_intact_guards();
    if (!intact) return intact;
  }
  return bad.holds({is_refused ? 0U : 1U}) << " (the word for bad offsets)";
}

Array ReductionChecks::offsets_for(const std::vector<int64_t>& lengths, int64_t first,
                                   DType type) const {
  Codes offsets{uint64_t(first)};
  for (const int64_t length : lengths) offsets.push_back(offsets.back() + length);
  return array(type, offsets);
}

}  // namespace nan8::testing
