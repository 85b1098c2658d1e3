#include <algorithm>

#include "tests/fuzz/arbitrary_call.hpp"
#include "tests/fuzz/arguments.hpp"

namespace nan8::testing {

using enum DType;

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
  const int64_t length = std::exchange(shape[0], random.length(size_of(shape) > 100 ? 8 : 200) - 1);
  Codes cuts(shape[0] + 1);
  for (uint64_t& cut : cuts) cut = random.between(0, length);
  std::ranges::sort(cuts);
  if (random.one_in(8))
    cuts[random.between(0, shape[0])] =
        random.one_in(2) ? random.bits() : random.between(-1, length + 1);
  const auto& offsets = a.input(random.one_in(2) ? int32 : int64, {shape[0] + 1}, cuts);

  Reduction how = any_reduction(random);
  const std::optional<Scalar> empty = how.empty;
  const nan8_segment_options options{0,       a.choice(1),          pointer_to(empty),
                                     nullptr, how.absolute ? 1 : 0, nullptr};
  how.rule.nan = NanPolicy(options.nan);
  const bool is_max = how.rule.side == Side::max;
  const size_t workspace = a.workspace(x, shape[0]);
  const nan8_tensor* values =
      how.outputs == Outputs::indices ? nullptr : &a.output(x.type(), shape).c;
  if (how.outputs == Outputs::values) {
    a.call(is_max ? nan8_segment_max : nan8_segment_min, workspace, x, offsets, values, &options);
  } else {
    a.call(is_max ? nan8_segment_argmax : nan8_segment_argmin, workspace, x, offsets, values,
           a.output(how.index_type, shape), &options);
  }
  const Codes& given = offsets.array.codes();
  if (!given.empty() && std::ranges::is_sorted(given) && given.back() <= uint64_t(length)) {
    return [=, this, &x, &offsets] { return reduces(x.array, offsets.array, how); };
  }
  a.must_be_refused |= !backend().is_gpu();
  return unspecified;
}

}  // namespace nan8::testing
