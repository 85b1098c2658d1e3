/// The oracle of top-k is a stable sort of the elements' values.
#include <algorithm>
#include <cmath>

#include "tests/support/reduction_checks.hpp"

namespace nan8::testing {
namespace {

/// The expected outputs, with `x` taken as [outer, length, inner] and them as [outer, k, inner].
class Ranking {
 public:
  Ranking(const Array& x, int64_t k, int64_t outer, int64_t inner, const Selection& how)
      : x_(x), how_(how), k_(k), inner_(inner) {
    winners_.values.assign(outer * k * inner,
                           oracle::identity(how.rule.side, x.type(), NanPolicy::propagate));
    winners_.indices.assign(outer * k * inner, uint64_t(-1));
  }

  /// The row's column 0 is element number `first` of `x`. Indices count from the column `base`.
  void add(int64_t outer, int64_t inner, int64_t first, int64_t begin, int64_t end, int64_t base) {
    std::vector<Element> row;
    for (int64_t column = begin; column < end; ++column) {
      const uint64_t code = x_.codes()[first + column * inner_];
      row.push_back({oracle::value(x_.type(), code), code, column});
    }
    std::ranges::stable_sort(
        row, [&](const Element& a, const Element& b) { return precedes(a.value, b.value); });
    row.resize(std::min(k_, std::ssize(row)));
    if (how_.order == TopKOrder::index) std::ranges::sort(row, {}, &Element::column);
    for (int64_t i = 0; i < std::ssize(row); ++i) {
      winners_.values[(outer * k_ + i) * inner_ + inner] = row[i].code;
      winners_.indices[(outer * k_ + i) * inner_ + inner] = row[i].column - base;
    }
  }

  const Winners& winners() const { return winners_; }

 private:
  struct Element {
    Real value;
    uint64_t code;
    int64_t column;
  };

  bool precedes(Real a, Real b) const {
    if (std::isnan(a) != std::isnan(b)) {
      return std::isnan(a) == (how_.rule.nan == NanPolicy::propagate);
    }
    return how_.rule.side == Side::max ? a > b : a < b;
  }

  const Array& x_;
  const Selection& how_;
  int64_t k_;
  int64_t inner_;
  Winners winners_;
};

/// A bound's value for each row, clamped to the row.
std::vector<int64_t> for_each_row(const Array* bound, const Shape& shape, int axis,
                                  int64_t if_absent) {
  if (bound == nullptr) {
    return std::vector(size_t(size_of(reduced_shape(shape, {axis}, false))), if_absent);
  }
  const Shape of_rows = reduced_shape(shape, {axis}, bound->shape().size() == shape.size());
  Shape strides = row_major(bound->shape());
  for (size_t i = 0; i < strides.size(); ++i) strides[i] *= bound->shape()[i] == 1 ? 0 : 1;
  strides.insert(strides.begin(), of_rows.size() - strides.size(), 0);
  std::vector<int64_t> columns = offsets_of(of_rows, strides);
  for (int64_t& column : columns) {
    const Real given = oracle::value(bound->type(), bound->codes()[column]);
    column = int64_t(std::clamp<Real>(given, 0, shape[axis]));
  }
  return columns;
}

std::optional<Input> if_present(const Array* array) {
  return array != nullptr ? std::optional(array->in()) : std::nullopt;
}

}  // namespace

Selection any_selection(Random& random) {
  Selection how{any_reduction(random), random.one_in(3) ? TopKOrder::index : TopKOrder::value};
  if (how.outputs == Outputs::values) how.outputs = Outputs::both;
  return how;
}

AssertionResult ReductionChecks::selects(const Array& x, int64_t k, int axis,
                                         const Selection& how) const {
  Shape shape = x.shape();
  const int own = axis < 0 ? axis + int(shape.size()) : axis;
  const int64_t outer = size_of({shape.begin(), shape.begin() + own});
  const int64_t inner = size_of({shape.begin() + own + 1, shape.end()});
  const int64_t length = std::exchange(shape[own], k);
  const std::vector<int64_t> begins = for_each_row(how.begin, x.shape(), own, 0);
  const std::vector<int64_t> ends = for_each_row(how.end, x.shape(), own, length);
  Ranking ranking(x, k, outer, inner, how);
  for (int64_t row = 0; row < outer * inner; ++row) {
    const int64_t i = row / inner;
    const int64_t j = row % inner;
    ranking.add(i, j, i * length * inner + j, begins[row], ends[row], 0);
  }

  const TopKOptions options{how.rule.side == Side::max, how.rule.nan, how.order,
                            if_present(how.begin), if_present(how.end)};
  const auto call = [&](const Context& on, const Output& values, const Output& indices) {
    if (how.outputs == Outputs::indices) return topk(on, x.in(), k, axis, indices, options);
    topk(on, x.in(), k, axis, values, indices, options);
  };
  const size_t workspace = topk_workspace_size(backend().context(), x.in(), k, axis);
  return ranking.winners().are_written(backend(), x, shape, how, workspace, call)
         << " k " << k << " axis " << axis;
}

AssertionResult ReductionChecks::selects(const Array& x, const Array& offsets, int64_t k,
                                         const Selection& how) const {
  const int64_t segments = std::ssize(offsets.codes()) - 1;
  const int64_t features = size_of({x.shape().begin() + 1, x.shape().end()});
  Ranking ranking(x, k, segments, features, how);
  for (int64_t s = 0; s < segments; ++s) {
    const auto begin = int64_t(offsets.codes()[s]);
    for (int64_t j = 0; j < features; ++j) {
      ranking.add(s, j, j, begin, int64_t(offsets.codes()[s + 1]), how.absolute ? 0 : begin);
    }
  }
  Shape shape = x.shape();
  shape[0] = k;
  shape.insert(shape.begin(), segments);

  const Array bad = array(DType::int32, {0});
  const SegmentTopKOptions options{how.rule.side == Side::max, how.rule.nan, how.order,
                                   how.absolute, static_cast<int32_t*>(bad.data())};
  const auto call = [&](const Context& on, const Output& values, const Output& indices) {
    const Input in = x.in();
    if (how.outputs == Outputs::indices)
      return segment_topk(on, in, offsets.in(), k, indices, options);
    segment_topk(on, in, offsets.in(), k, values, indices, options);
  };
  const size_t workspace = segment_topk_workspace_size(backend().context(), x.in(), segments, k);
  AssertionResult result = ranking.winners().are_written(backend(), x, shape, how, workspace, call);
  return result ? bad.holds({0}) << " (the word for bad offsets)" : result << " k " << k;
}

}  // namespace nan8::testing
