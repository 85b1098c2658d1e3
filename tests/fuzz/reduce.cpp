#include <algorithm>

#include "tests/fuzz/arbitrary_call.hpp"
#include "tests/fuzz/arguments.hpp"

namespace nan8::testing {

using enum DType;

namespace {

DType any_index_type(Random& random) { return random.one_in(2) ? int32 : int64; }

/// Now and then, one of them is bad.
Codes any_offsets(Random& random, int64_t segments, int64_t length) {
  Codes cuts(segments + 1);
  for (uint64_t& cut : cuts) cut = random.between(0, length);
  std::ranges::sort(cuts);
  if (random.one_in(8)) {
    cuts[random.between(0, segments)] =
        random.one_in(2) ? random.bits() : random.between(-1, length + 1);
  }
  return cuts;
}

bool are_valid(const Codes& offsets, int64_t length) {
  return !offsets.empty() && std::ranges::is_sorted(offsets) && offsets.back() <= uint64_t(length);
}

Codes any_rows(Random& random, int64_t count, int64_t length) {
  Codes rows(count);
  const int64_t margin = random.one_in(8) || length == 0 ? 1 : 0;
  for (uint64_t& row : rows) row = random.between(-margin, length - 1 + margin);
  return rows;
}

/// A `k` that the call should refuse, now and then.
int64_t given_k(Random& random, int64_t k) {
  if (!random.one_in(20)) return k;
  return random.among(std::array<int64_t, 4>{-1, NAN8_MAX_K + 1, INT64_MIN, INT64_MAX});
}

/// The size that a query gives, or 0 if it refuses.
template <class Query, class... Rest>
size_t workspace_from(Query query, const Context& on, const Rest&... rest) {
  size_t size = 0;
  query(&on, rest..., &size);
  return size;
}

}  // namespace

ArbitraryCalls::Verdict ArbitraryCalls::call_along_axis(Arguments& a) const {
  const auto& x = a.input(a.type(number_types()), a.shape());
  Reduction how = any_reduction(a.random);
  const nan8_min_max_options options{0, a.choice(1)};
  how.rule.nan = NanPolicy(options.nan);
  Shape shape = x.layout.shape;
  const int rank = int(shape.size());
  const int axis = a.random.one_in(4) ? all_axes : int(a.random.between(-rank - 1, rank));
  if (axis == all_axes) shape.clear();
  if (-rank <= axis && axis < rank) shape.erase(shape.begin() + (axis + rank) % rank);

  const bool is_max = how.rule.side == Side::max;
  const nan8_tensor* values =
      how.outputs == Outputs::indices ? nullptr : &a.output(x.type(), shape).c;
  if (how.outputs == Outputs::values) {
    a.call(is_max ? nan8_amax : nan8_amin, a.workspace(x, 0), x, axis, values, &options);
  } else {
    a.call(is_max ? nan8_argmax : nan8_argmin, a.workspace(x, 0), x, axis, values,
           a.output(how.index_type, shape), &options);
  }
  return [=, this, &x] { return reduces(x.array, axis, how); };
}

ArbitraryCalls::Verdict ArbitraryCalls::call_over_axes(Arguments& a) const {
  const auto& x = a.input(a.type(number_types()), a.shape());
  const int64_t rank = std::ssize(x.layout.shape);
  Shape axes = a.random.axes(rank);
  if (a.random.one_in(10)) axes.push_back(a.random.between(-rank - 1, rank));
  Reduction how = any_reduction(a.random);
  const nan8_min_max_options options{0, a.choice(1)};
  how.rule.nan = NanPolicy(options.nan);
  const auto& values = a.output(x.type(), reduced_shape(x.layout.shape, axes, how.keep_axis));
  a.call(how.rule.side == Side::max ? nan8_amax_axes : nan8_amin_axes, a.workspace(x, 0), x,
         axes.data(), int32_t(axes.size()), values, &options);
  return [=, this, &x] { return folds(x.array, axes, how); };
}

ArbitraryCalls::Verdict ArbitraryCalls::call_on_segments(Arguments& a) const {
  Random& random = a.random;
  const auto& x = a.input(a.type(number_types()), a.shape());
  Shape shape = x.layout.shape.empty() ? Shape{1} : x.layout.shape;
  const int64_t most = size_of(shape) > 100 ? 8 : 200;
  const int64_t x_rows = std::exchange(shape[0], random.length(most) - 1);
  const Arguments::Tensor* rows = nullptr;
  if (random.one_in(2)) {
    const int64_t count = random.length(4 * most) - 1;
    rows = &a.input(any_index_type(random), {count}, any_rows(random, count, x_rows));
  }
  const Array* row_array = rows != nullptr ? &rows->array : nullptr;
  const int64_t length = rows != nullptr ? size_of(rows->layout.shape) : x_rows;
  const auto& offsets =
      a.input(any_index_type(random), {shape[0] + 1}, any_offsets(random, shape[0], length));

  Reduction how = any_reduction(random);
  const std::optional<Scalar> empty = how.empty;
  const nan8_segment_options options{sizeof(options),      a.choice(1),
                                     pointer_to(empty),    nullptr,
                                     how.absolute ? 1 : 0, rows != nullptr ? &rows->c : nullptr};
  how.rule.nan = NanPolicy(options.nan);
  const bool is_max = how.rule.side == Side::max;
  const size_t workspace = segments_workspace(backend(), x.array, shape[0], row_array);
  const nan8_tensor* values =
      how.outputs == Outputs::indices ? nullptr : &a.output(x.type(), shape).c;
  if (how.outputs == Outputs::values) {
    a.call(is_max ? nan8_segment_max : nan8_segment_min, workspace, x, offsets, values, &options);
  } else {
    a.call(is_max ? nan8_segment_argmax : nan8_segment_argmin, workspace, x, offsets, values,
           a.output(how.index_type, shape), &options);
  }
  const Codes& given = offsets.array.codes();
  bool is_valid = are_valid(given, length);
  if (is_valid && rows != nullptr) {
    const auto first = row_array->codes().begin();
    is_valid = std::all_of(first + int64_t(given.front()), first + int64_t(given.back()),
                           [&](uint64_t row) { return row < uint64_t(x_rows); });
  }
  if (is_valid) {
    return [=, this, &x, &offsets] { return reduces(x.array, offsets.array, how, row_array); };
  }
  a.must_be_refused |= !backend().is_gpu();
  return unspecified;
}

ArbitraryCalls::Verdict ArbitraryCalls::call_topk(Arguments& a) const {
  Random& random = a.random;
  const auto& x = a.input(a.type(number_types()), a.shape());
  Shape shape = x.layout.shape.empty() ? Shape{1} : x.layout.shape;
  const int rank = int(shape.size());
  const int own = int(random.between(0, rank - 1));
  const int axis = random.one_in(20) ? random.among(std::array{all_axes, rank, -rank - 1})
                                     : own - int(random.between(0, 1)) * rank;
  const int64_t length = shape[own];
  shape[own] = random.length(length + 2) - 1;
  const int64_t k = given_k(random, shape[own]);

  Selection how = any_selection(random);
  const auto any_bound = [&](const Array*& array) -> const nan8_tensor* {
    if (!random.one_in(3)) return nullptr;
    Shape of_rows = reduced_shape(shape, {own}, random.one_in(2));
    for (int64_t& extent : of_rows) extent = random.one_in(4) ? 1 : extent;
    Codes codes(size_of(of_rows));
    for (uint64_t& code : codes) {
      code = random.one_in(20) ? random.bits() : random.between(-2, length + 2);
    }
    const auto& bound = a.input(any_index_type(random), of_rows, codes);
    array = &bound.array;
    return bound;
  };
  const nan8_topk_options options{
      0,           a.choice(1),          how.rule.side == Side::min ? 1 : 0,
      a.choice(1), any_bound(how.begin), any_bound(how.end)};
  how.rule.nan = NanPolicy(options.nan);
  how.order = TopKOrder(options.order);
  const nan8_tensor* values =
      how.outputs == Outputs::indices ? nullptr : &a.output(x.type(), shape).c;
  a.call(nan8_topk, workspace_from(nan8_topk_workspace_size, backend().context(), x, k, axis), x, k,
         axis, values, a.output(how.index_type, shape), &options);
  return [=, this, &x] { return selects(x.array, k, axis, how); };
}

ArbitraryCalls::Verdict ArbitraryCalls::call_segment_topk(Arguments& a) const {
  Random& random = a.random;
  const auto& x = a.input(a.type(number_types()), a.shape());
  Shape shape = x.layout.shape.empty() ? Shape{1} : x.layout.shape;
  const int64_t most = size_of(shape) > 100 ? 5 : 30;
  const int64_t segments = random.length(most) - 1;
  const int64_t length = std::exchange(shape[0], random.length(most) - 1);
  const int64_t k = given_k(random, shape[0]);
  if (shape.size() < NAN8_MAX_RANK) shape.insert(shape.begin(), segments);
  const auto& offsets =
      a.input(any_index_type(random), {segments + 1}, any_offsets(random, segments, length));

  Selection how = any_selection(random);
  const nan8_segment_topk_options options{
      0,           a.choice(1), how.rule.side == Side::min ? 1 : 0,
      a.choice(1), nullptr,     how.absolute ? 1 : 0};
  how.rule.nan = NanPolicy(options.nan);
  how.order = TopKOrder(options.order);
  const nan8_tensor* values =
      how.outputs == Outputs::indices ? nullptr : &a.output(x.type(), shape).c;
  a.call(nan8_segment_topk,
         workspace_from(nan8_segment_topk_workspace_size, backend().context(), x, segments, k), x,
         offsets, k, values, a.output(how.index_type, shape), &options);
  if (are_valid(offsets.array.codes(), length)) {
    return [=, this, &x, &offsets] { return selects(x.array, offsets.array, k, how); };
  }
  a.must_be_refused |= !backend().is_gpu();
  return unspecified;
}

}  // namespace nan8::testing
