/// Every refusal names its cause, and leaves the outputs untouched.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <thread>
#include <vector>

#include "nan8/nan8.hpp"

namespace nan8::testing {
namespace {

class Errors : public ::testing::Test {
 protected:
  void TearDown() override {
    EXPECT_THAT(out, ::testing::Each(-7));
    EXPECT_THAT(indices, ::testing::Each(-7));
  }

  static void expect(nan8_status status, nan8_status wanted, const std::string& message) {
    EXPECT_EQ(status, wanted) << message;
    EXPECT_THAT(nan8_last_error(), ::testing::HasSubstr(message));
  }

  template <class Call>
  static void expect_thrown(const std::string& message, const Call& call) {
    EXPECT_THAT(call, ::testing::ThrowsMessage<Error>(::testing::HasSubstr(message)));
  }

  nan8_status maximum_of(const nan8_context* context, const nan8_tensor* a,
                         const void* options = nullptr) const {
    return nan8_maximum(context, a, a, &c_out, static_cast<const nan8_min_max_options*>(options));
  }

  Context on = cpu();
  std::vector<float> x{1, 2, 3, 4, 5, 6};
  std::vector<float> out = std::vector<float>(6, -7);
  std::vector<int64_t> indices = std::vector<int64_t>(3, -7);
  int64_t six = 6;
  nan8_tensor c_x{x.data(), NAN8_FLOAT32, 1, &six, nullptr};
  nan8_tensor c_out{out.data(), NAN8_FLOAT32, 1, &six, nullptr};
};

TEST_F(Errors, Contexts) {
  expect(maximum_of(nullptr, &c_x), NAN8_BAD_VALUE, "nan8_maximum: context is NULL");
  const nan8_context zeroed{};
  expect(maximum_of(&zeroed, &c_x), NAN8_BAD_VALUE, "context->backend is 0; choose");
  on = cpu({.threads = -1});
  expect(maximum_of(&on, &c_x), NAN8_BAD_VALUE, "context->threads is -1");
  on.threads = 0;
  on.isa = 9;
  expect(maximum_of(&on, &c_x), NAN8_BAD_VALUE, "context->isa is 9, which is not one of 0 to 5");
  on = cpu({.isa = available(cpu({.isa = Isa::neon})) ? Isa::avx2 : Isa::neon});
  expect(maximum_of(&on, &c_x), NAN8_UNAVAILABLE, "this CPU, or this build, lacks");
}

TEST_F(Errors, AMissingGpuIsNeverASilentCpuRun) {
  on = gpu(nullptr);
  if (available(on)) GTEST_SKIP() << "there is a GPU";
  expect(maximum_of(&on, &c_x), NAN8_UNAVAILABLE, "GPU");
}

TEST_F(Errors, OptionStructs) {
  std::array<int32_t, 3> options{4, 0, 0};
  expect(maximum_of(&on, &c_x, &options), NAN8_BAD_VALUE,
         "options->size is 4, but the struct has 8 bytes");
  options = {12, 0, 1};
  expect(maximum_of(&on, &c_x, &options), NAN8_BAD_VALUE, "options sets fields beyond the 8 bytes");
  options = {12, 3, 0};
  expect(maximum_of(&on, &c_x, &options), NAN8_BAD_VALUE, "options->nan is 3");
  options = {0, -1, 0};
  expect(maximum_of(&on, &c_x, &options), NAN8_BAD_VALUE, "options->nan is -1");
  std::array<float8_e5m2, 6> codes{};
  expect_thrown("options->overflow is 3", [&] { cast(on, codes, out, {Overflow(3)}); });
}

TEST_F(Errors, Tensors) {
  const auto refused = [&](nan8_tensor a, const std::string& message,
                           nan8_status status = NAN8_BAD_VALUE) {
    expect(maximum_of(&on, &a), status, message);
  };
  const int64_t negative = -2;
  const int64_t lowest = std::numeric_limits<int64_t>::min();
  const int64_t vast[] = {int64_t{1} << 40, 0, int64_t{1} << 40};
  expect(maximum_of(&on, nullptr), NAN8_BAD_VALUE, "a is NULL");
  refused({x.data(), 77, 1, &six, nullptr}, "a has the unknown dtype 77", NAN8_BAD_TYPE);
  refused({x.data(), NAN8_FLOAT32, 9, &six, nullptr}, "a has rank 9, outside 0 to 8");
  refused({x.data(), NAN8_FLOAT32, 1, nullptr, nullptr}, "a has rank 1 and a NULL shape");
  refused({x.data(), NAN8_FLOAT32, 1, &negative, nullptr}, "negative extent in its shape [-2]");
  refused({x.data(), NAN8_FLOAT32, 3, vast, nullptr}, "more than 2^56 elements");
  refused({x.data(), NAN8_FLOAT32, 1, &six, &lowest}, "spreads it over more than 2^56");
  refused({nullptr, NAN8_FLOAT32, 1, &six, nullptr}, "a has shape [6] and NULL data");
  refused({reinterpret_cast<char*>(x.data()) + 2, NAN8_FLOAT32, 1, &six, nullptr},
          "not aligned for float32");
  refused({x.data(), NAN8_INT32, 1, &six, nullptr}, "a is int32 and out is float32", NAN8_BAD_TYPE);
}

TEST_F(Errors, Views) {
  expect_thrown("a shape of 8 elements for a range of 6", [&] { return Input(x, {2, 4}); });
  expect_thrown("1 strides for a shape of rank 2", [&] { return Input(x.data(), {2, 3}, {1}); });
  expect_thrown("rank 9 is above 8", [] { return Dims(std::vector<int64_t>(9)); });
}

TEST_F(Errors, ShapesAndOverlaps) {
  float* o = out.data();
  expect_thrown("b has shape [2, 3], which doesn't broadcast to out's shape [6]",
                [&] { maximum(on, x, {x, {2, 3}}, out); });
  expect_thrown("a has shape [5], which", [&] { maximum(on, {x.data(), {5}}, x, out); });
  expect_thrown("out overlaps itself: it has shape [6] and strides [0]",
                [&] { maximum(on, x, x, {o, {6}, {0}}); });
  expect_thrown("out overlaps itself", [&] { maximum(on, {x, {2, 3}}, 1, {o, {2, 3}, {1, 1}}); });
  expect_thrown("overlaps a at", [&] { maximum(on, {o, {5}}, 1, {o + 1, {5}}); });
  expect_thrown("overlaps a at", [&] { maximum(on, {o, {2, 2}, {1, 2}}, 1, {o, {2, 2}}); });
  expect_thrown("overlaps a at", [&] { maximum(on, {o, {2}, {2}}, 1, {o + 2, {2}, {2}}); });
  expect_thrown("overlaps b at", [&] { maximum(on, {x, {2, 3}}, {o + 3, {3}}, {out, {2, 3}}); });
  expect_thrown("overlaps x at", [&] { cast(on, out, {o, DType::float8_e5m2, {6}}); });
  expect_thrown("out has shape [2], but should have [3]",
                [&] { scan_nonfinite(on, x, {indices.data(), {2}}); });
}

TEST_F(Errors, Scalars) {
  std::array<uint8_t, 1> byte{};
  std::array<float8_e4m3fn, 1> code{};
  expect_thrown("b is 256, which uint8 can't hold", [&] { maximum(on, byte, 256, byte); });
  expect_thrown("b is 0.5, which uint8 can't hold", [&] { minimum(on, byte, 0.5, byte); });
  expect_thrown("b is nan, which uint8 can't hold", [&] { minimum(on, byte, NAN, byte); });
  std::array<bool, 1> flag{};
  expect_thrown("b is 2, which bool can't hold", [&] { maximum(on, flag, 2, flag); });
  expect_thrown("that low", [&] { clamp(on, byte, std::nullopt, -1, byte); });
  expect_thrown("hi is NaN", [&] { clamp(on, x, 0, NAN, out); });
  expect_thrown("lo is 500, and no float8_e4m3fn value is that high",
                [&] { clamp(on, code, 500, {}, code); });
  expect_thrown("no float8_e4m3fn value lies between lo = 16.5 and hi = 17.5",
                [&] { clamp(on, code, 16.5, 17.5, code); });
  const nan8_scalar wrong{NAN8_FLOAT32, {}};
  expect(nan8_maximum_scalar(&on, &c_x, &wrong, &c_out, nullptr), NAN8_BAD_TYPE,
         "b has dtype 2, but a scalar is");
  expect(nan8_maximum_scalar(&on, &c_x, nullptr, &c_out, nullptr), NAN8_BAD_VALUE, "b is NULL");
}

TEST_F(Errors, Axes) {
  const Input matrix{x, {2, 3}};
  std::array<int32_t, 1> narrow{};
  expect_thrown("nan8_argmax: axis is -3, but x has shape [2, 3]",
                [&] { argmax(on, matrix, -3, indices); });
  expect_thrown("indices has shape [3], but should have [2] or [2, 1]",
                [&] { argmin(on, matrix, 1, indices); });
  expect_thrown("x has shape [0, 3]: there is nothing to reduce",
                [&] { argmax(on, {x.data(), {0, 3}}, 0, indices); });
  expect_thrown("assume_none, which only element-wise",
                [&] { argmax(on, matrix, 0, indices, {NanPolicy::assume_none}); });
  expect_thrown("indices is int32, which can't count 2147483649 elements",
                [&] { argmax(on, {x.data(), {2147483649}, {0}}, 0, narrow); });
  expect_thrown("overlaps indices at",
                [&] { argmax(on, matrix, 0, {indices.data(), DType::float32, {3}}, indices); });
  expect_thrown("options->nan is 3, which is not one of 0 to 1",
                [&] { argmax(on, matrix, 0, indices, {NanPolicy(3)}); });
  expect_thrown("axis is 1, but x has shape []", [&] { amax(on, {x.data(), {}}, 1, out); });
  expect_thrown("axis 1 is repeated in [1, -1]", [&] { amax_axes(on, matrix, {1, -1}, out); });
  expect_thrown("values has shape [6], but should have [] or [1, 1]",
                [&] { amin_axes(on, matrix, {0, 1}, out); });
  expect(nan8_amax_axes(&on, &c_x, nullptr, 1, &c_out, nullptr), NAN8_BAD_VALUE, "axes is NULL");
  expect(nan8_amax_axes(&on, &c_x, &six, -1, &c_out, nullptr), NAN8_BAD_VALUE,
         "there are -1 axes, outside 0 to 8");
  expect(nan8_amax(&on, &c_x, 0, nullptr, nullptr), NAN8_BAD_VALUE, "nan8_amax: values is NULL");
  size_t size = 0;
  expect(nan8_workspace_size(&on, &c_x, -1, &size), NAN8_BAD_VALUE, "segments is -1");
  expect(nan8_workspace_size(&on, &c_x, 0, nullptr), NAN8_BAD_VALUE, "size is NULL");
}

TEST_F(Errors, Offsets) {
  const auto with = [&](const std::vector<int32_t>& offsets) {
    return [this, offsets] { segment_argmax(on, x, offsets, indices); };
  };
  expect_thrown("offsets[2] is 1, below offsets[1] = 4", with({0, 4, 1, 6}));
  expect_thrown("offsets[3] is 7, outside 0 to 6", with({0, 1, 2, 7}));
  expect_thrown("offsets[0] is -1, outside 0 to 6", with({-1, 1, 2, 6}));
  expect_thrown("indices has shape [3], but should have [1]", with({0, 6}));
  expect_thrown("offsets has shape [0], but should have [segments + 1]", with({}));
  expect_thrown("offsets is float32, but should be int32 or int64",
                [&] { segment_argmax(on, x, x, indices); });
  expect_thrown("no axis to segment", [&] { segment_max(on, {x.data(), {}}, indices, out); });
  expect_thrown("overlaps offsets at",
                [&] { segment_argmax(on, x, indices, {indices.data(), {2}}); });
}

TEST_F(Errors, Quantization) {
  expect(nan8_scale_shape(&c_x, nullptr, nullptr, &six), NAN8_BAD_VALUE, "rank or shape is NULL");
  std::array<float8_e4m3fn, 6> codes{};
  const Input rows{x, {2, 3}};
  const Output q{codes, {2, 3}};
  const Output scale{out.data(), {2, 1}};
  const auto with = [&](const QuantizeOptions& options) {
    return [&, options] { quantize(on, rows, per_token, q, scale, options); };
  };
  expect_thrown("options->bound is 450, which is not a positive, finite value of float8_e4m3fn",
                with({.bound = 450}));
  for (const double bound : {0.0, -1.0, 300.0, double{NAN}})
    expect_thrown("options->bound is", with({.bound = bound}));
  expect_thrown("options->amax_limit is -1 as a float32, but should be above 0",
                with({.amax_limit = -1}));
  expect_thrown("options->min_scale is 0 as a float32, but should be finite and at least 2^-127",
                with({.min_scale = 0}));
  expect_thrown("should be from 2^-127 to 2^127",
                with({.scale_rule = ScaleRule::pow2_ceil, .min_scale = 2e38}));
  expect_thrown("options->scale_rule is 6", with({ScaleRule(6)}));
  expect_thrown("block is (0, 2), but each part is above 0",
                [&] { quantize(on, rows, {0, 2}, q, scale); });
  expect_thrown("scale has shape [2, 1], but blocks of (1, 2) in x's shape [2, 3] need [2, 2]",
                [&] { quantize(on, rows, {1, 2}, q, scale); });
  expect_thrown("with no block there is one scale",
                [&] { quantize(on, rows, per_tensor, q, scale); });
  expect_thrown("x has no axes, so it can't have a block", [&] { scale_shape({}, per_token); });
  expect_thrown("q has shape [6], but x has [2, 3]",
                [&] { quantize(on, rows, per_token, codes, scale); });
  expect_thrown("scale is int64, but scales are written as float32, bfloat16 or float8_e8m0fnu",
                [&] { quantize(on, rows, per_token, q, indices); });
  expect_thrown("overlaps x at", [&] { quantize(on, rows, per_token, q, {x.data(), {2, 1}}); });
  expect_thrown("exact, but scale is float8_e8m0fnu, which holds only powers of two", [&] {
    quantize(on, rows, per_token, q, {out.data(), DType::float8_e8m0fnu, {2, 1}},
             {ScaleRule::exact});
  });
  x[1] = -2;
  expect_thrown("scale is -2 at row-major position 1, but a scale is finite and at least 2^-127",
                [&] { quantize_static(on, rows, {x.data(), {2, 1}}, per_token, q); });
  EXPECT_THAT(codes, ::testing::Each(::testing::Field(&float8_e4m3fn::bits, 0)));
}

TEST_F(Errors, ToFnuz) {
  const std::array<float8_e4m3fn, 2> codes{};
  const Output fnuz{indices.data(), DType::float8_e4m3fnuz, {2}};
  expect_thrown("overlaps scale at", [&] { to_fnuz(on, codes, x, fnuz, x); });
  expect_thrown("out_scale is float8_e8m0fnu, but scale is float32",
                [&] { to_fnuz(on, codes, x, fnuz, {out.data(), DType::float8_e8m0fnu, {6}}); });
  x[4] = 0x1p127F;
  expect_thrown("at row-major position 4, which is too large to double",
                [&] { to_fnuz(on, codes, x, fnuz, out); });
}

TEST_F(Errors, EachThreadHasItsOwnMessage) {
  maximum_of(nullptr, &c_x);
  std::thread([&] { maximum_of(&on, nullptr); }).join();
  EXPECT_STREQ(nan8_last_error(), "nan8_maximum: context is NULL");
}

}  // namespace
}  // namespace nan8::testing
