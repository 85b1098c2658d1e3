#include "tests/fuzz/arbitrary_call.hpp"

#include <algorithm>

#include "tests/fuzz/arguments.hpp"

namespace nan8::testing {

using enum DType;

namespace {

std::optional<double> as_double(const std::optional<Scalar>& number) {
  return number ? std::optional(double(value_of(*number))) : std::nullopt;
}

AssertionResult unspecified() { return ::testing::AssertionSuccess(); }

}  // namespace

ArbitraryCalls::Verdict ArbitraryCalls::call_elementwise(Arguments& a) const {
  Random& random = a.random;
  const int64_t which = random.between(0, 6);
  const Shape shape = a.shape();
  const auto& x = a.input(a.type(which == 0 ? float_types() : number_types()), shape);
  const nan8_min_max_options options{0, a.choice(2)};
  const Rule rule{random.among(sides), NanPolicy(options.nan)};
  const bool is_max = rule.side == Side::max;
  if (which == 0) {
    const nan8_cast_options how{0, a.choice(2)};
    const auto& out = a.output(random.among(float_types()), shape);
    a.call(nan8_cast, 0, x, out, &how);
    return [=, this, &x, &out] {
      return casts(x.array, out.type(), Overflow(how.overflow), out.layout);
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
    a.call(nan8_clamp, 0, x, detail::to_c(lo), detail::to_c(hi), out, &options);
    verdict = [=, this, &x, &out] { return clamps(x.array, lo, hi, rule.nan, out.layout); };
  }
  return rule.nan == NanPolicy::assume_none ? unspecified : verdict;
}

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
  const nan8_segment_options options{0, a.choice(1), detail::to_c(empty), nullptr,
                                     how.absolute ? 1 : 0};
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

ArbitraryCalls::Verdict ArbitraryCalls::call_with_scales(Arguments& a) const {
  Random& random = a.random;
  const int64_t which = random.between(0, 3);
  const Shape shape = a.shape();
  const auto extent = [&] {
    return random.one_in(3)    ? -1
           : random.one_in(20) ? random.among(std::array{INT64_MIN, int64_t{0}, INT64_MAX})
                               : random.length(64);
  };
  const Block block = random.one_in(5) ? per_tensor : Block{extent(), extent()};
  const nan8_block* extents = block.extents ? &*block.extents : nullptr;
  Shape scale_shape;
  try {
    scale_shape = shape_of_scales(shape, block);
  } catch (const Error&) {
    scale_shape = shape;
  }
  if (random.one_in(4)) {
    for (int64_t& count : scale_shape) count = random.one_in(2) ? 1 : count;
  }
  if (random.one_in(8)) std::erase(scale_shape, 1);
  const DType scale_type = random.among(std::array{float32, bfloat16, float16, float8_e8m0fnu});
  Codes scale_codes(size_of(scale_shape));
  for (uint64_t& code : scale_codes) {
    code = random.bits() % 0x7a000000 + 0x800000;
    code >>= scale_type == float32 ? 0 : scale_type == float8_e8m0fnu ? 23 : 16;
  }
  if (random.one_in(10)) scale_codes.clear();

  const DType wide = random.among(wide_float_types);
  const DType fp8 = which == 3 ? fp8_types[random.between(0, 1)] : random.among(fp8_types);
  const auto& x = a.input(which < 2 ? wide : fp8, shape);
  const auto& out = a.output(which < 2 ? fp8 : which == 2 ? wide : DType(int(fp8) + 2), shape);
  const auto& scale = which == 0 ? a.output(scale_type, scale_shape)
                                 : a.input(scale_type, scale_shape, scale_codes);
  if (which == 2) {
    a.call(nan8_dequantize, 0, x, scale, extents, out);
    return [=, this, &x, &out, &scale] {
      return dequantizes(x.array, scale.array, block, out.type(), out.layout);
    };
  }
  if (which == 3) {
    a.call(nan8_to_fnuz, 0, x, scale, out, a.output(scale_type, scale_shape));
    return [this, &x, &scale] { return converts_to_fnuz(x.array, scale.array); };
  }

  const std::array limits{a.optional_number(), a.optional_number(), a.optional_number()};
  const nan8_quantize_options options{0,
                                      a.choice(2),
                                      a.choice(4),
                                      a.choice(1),
                                      detail::to_c(limits[0]),
                                      detail::to_c(limits[1]),
                                      detail::to_c(limits[2])};
  const Recipe recipe{out.type(),
                      scale.type(),
                      ScaleRule(options.scale_rule),
                      as_double(limits[0]),
                      as_double(limits[1]),
                      as_double(limits[2]),
                      options.divide != 0,
                      Overflow(options.overflow)};
  if (which == 0) {
    a.call(nan8_quantize, 0, x, extents, out, scale, &options);
    return [=, this, &x, &out, &scale] {
      return quantizes(x.array, block, recipe, out.layout,
                       extents != nullptr ? scale.layout.strides : Shape{});
    };
  }
  a.call(nan8_quantize_static, 0, x, scale, extents, out, &options);
  return [=, this, &x, &out, &scale] {
    return quantizes(x.array, scale.array, block, recipe, out.layout);
  };
}

AssertionResult ArbitraryCalls::behaves(Random& random) {
  const std::array families{&ArbitraryCalls::call_elementwise, &ArbitraryCalls::call_along_axis,
                            &ArbitraryCalls::call_over_axes, &ArbitraryCalls::call_on_segments,
                            &ArbitraryCalls::call_with_scales};
  Arguments arguments(backend(), random);
  const Verdict verdict = (this->*random.among(families))(arguments);
  const bool is_refused = arguments.status != NAN8_OK;
  if (const AssertionResult intact = arguments.are_intact(is_refused); !intact) return intact;
  if (is_refused) {
    return AssertionResult(arguments.status == NAN8_BAD_VALUE || arguments.status == NAN8_BAD_TYPE)
           << nan8_last_error();
  }
  ++accepted;
  return arguments.must_be_refused ? ::testing::AssertionFailure() << "it wasn't refused"
                                   : verdict();
}

}  // namespace nan8::testing
