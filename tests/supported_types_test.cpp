/// Calls every operation with every pair of types, and expects what nan8_supports says.
#include <gmock/gmock.h>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

class EveryEntry : public Checks {
 protected:
  Array one() const { return array(DType::float8_e8m0fnu, {127}); }

  AssertionResult call(nan8_operation operation, const Array& x, DType out) const {
    const Layout layout{x.shape()};
    switch (operation) {
      case NAN8_OPERATION_CAST: return casts(x, out, Overflow::saturate, layout);
      case NAN8_OPERATION_MIN_MAX:
        return picks(x, x, {}, layout) ? clamps(x, 1, 2, {}, layout)
                                       : ::testing::AssertionFailure();
      case NAN8_OPERATION_CLASSIFY: return classifies(x, Kind::finite, layout);
      case NAN8_OPERATION_SCAN: return scans(x);
      case NAN8_OPERATION_ARG_MIN_MAX: return reduces(x, 0, {.index_type = out});
      case NAN8_OPERATION_QUANTIZE:
        return quantizes(x, per_tensor, {out, DType::float8_e8m0fnu},
                         {packed_shape(x.shape(), out)});
      case NAN8_OPERATION_DEQUANTIZE:
        return dequantizes(x, one(), per_tensor, out,
                           {{x.type() == DType::float4_e2m1fn_x2 ? 8 : 4}});
      case NAN8_OPERATION_TO_FNUZ: return converts_to_fnuz(x, one());
      default: return reduces(x, offsets_for({1, 3}), {.outputs = Outputs::values});
    }
  }

  void call_unchecked(nan8_operation operation, const Input& x, const Output& out) const {
    const Context on = backend().context();
    switch (operation) {
      case NAN8_OPERATION_CAST: return cast(on, x, out);
      case NAN8_OPERATION_MIN_MAX: return minimum(on, x, x, out);
      case NAN8_OPERATION_CLASSIFY: return isnan(on, x, out);
      case NAN8_OPERATION_SCAN: return scan_nonfinite(on, x, out);
      case NAN8_OPERATION_ARG_MIN_MAX: return argmin(on, x, 0, out);
      case NAN8_OPERATION_QUANTIZE: return quantize(on, x, per_tensor, out, out);
      case NAN8_OPERATION_DEQUANTIZE: return dequantize(on, x, x, per_tensor, out);
      case NAN8_OPERATION_TO_FNUZ: return to_fnuz(on, x, x, out, out);
      default: return amin(on, x, 0, out);
    }
  }
};

NAN8_SUITE(SupportedTypes, EveryEntry);

TEST_P(SupportedTypes, EveryPairWorksOrIsRefusedByName) {
  Random random(27);
  const Memory spare = backend().allocate(64);
  std::vector<int> counts;
  for (nan8_operation operation = NAN8_OPERATION_CAST; operation <= NAN8_OPERATION_TO_FNUZ;
       ++operation) {
    counts.push_back(0);
    for (nan8_dtype from = NAN8_FLOAT64; from <= NAN8_FLOAT4_E2M1FN_X2; ++from) {
      const Array x = array(DType(from), {{4}}, random);
      for (nan8_dtype to = NAN8_FLOAT64; to <= NAN8_FLOAT4_E2M1FN_X2; ++to) {
        if (nan8_supports(operation, from, to) == 1) {
          ++counts.back();
          EXPECT_TRUE(call(operation, x, DType(to))) << operation;
          continue;
        }
        const auto refused = [&] {
          call_unchecked(operation, x.in(), {spare.get(), DType(to), {4}});
        };
        const std::string names = std::string(" is ") + oracle::name(DType(from)) +
                                  " and [a-z]+ is " + oracle::name(DType(to)) + ",";
        EXPECT_THAT(refused, ::testing::ThrowsMessage<Error>(::testing::ContainsRegex(names)));
      }
    }
  }
  EXPECT_THAT(counts, ::testing::ElementsAre(72, 17, 18, 18, 34, 17, 20, 20, 2));
  EXPECT_EQ(nan8_supports(0, NAN8_FLOAT32, NAN8_FLOAT32), 0);
  EXPECT_EQ(nan8_supports(NAN8_OPERATION_CAST, 99, -1), 0);
}

}  // namespace
}  // namespace nan8::testing
