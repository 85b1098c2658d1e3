/// Results don't depend on the caller's floating-point state, or on other callers.
#include <cfenv>
#include <thread>

#include "tests/support/checks.hpp"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace nan8::testing {
namespace {

/// The register that holds the vector unit's rounding mode, and its switches for flushing
/// subnormals to zero. The flags that arithmetic raises are left out.
#ifdef __SSE__
constexpr uint64_t flush_to_zero = 0x8040;
uint64_t read_controls() { return _mm_getcsr() & ~_MM_EXCEPT_MASK; }
void write_controls(uint64_t controls) { _mm_setcsr(controls); }
#else
constexpr uint64_t flush_to_zero = 0x1000000;
uint64_t read_controls() {
  uint64_t controls = 0;
  asm volatile("mrs %0, fpcr" : "=r"(controls));
  return controls;
}
void write_controls(uint64_t controls) { asm volatile("msr fpcr, %0" ::"r"(controls)); }
#endif

/// Makes every call with another rounding mode and with subnormals flushed to zero, and expects to
/// find both as they were afterwards.
class Hostile : public WrappedBackend {
 public:
  Hostile(std::unique_ptr<Backend> inner, int rounding)
      : WrappedBackend(std::move(inner)), rounding_(rounding) {}

  void run(const Call& call, size_t workspace_size) const override {
    inner().run(
        [&](const Context& on) {
          std::fenv_t usual;
          std::fegetenv(&usual);
          std::fesetround(rounding_);
          const uint64_t controls = read_controls() | flush_to_zero;
          write_controls(controls);
          call(on);
          EXPECT_EQ(read_controls(), controls);
          EXPECT_EQ(std::fegetround(), rounding_);
          std::fesetenv(&usual);
        },
        workspace_size);
  }

 private:
  int rounding_;
};

NAN8_SUITE(Environment, Checks);

TEST_P(Environment, RoundingModeAndFlushToZero) {
  Random random(24);
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    use(std::make_unique<Hostile>(make_backend(GetParam()), rounding));
    for (const DType type : float_types()) {
      const Array x = array(type, {{2000}}, random);
      const Array edges = array(type, edge_codes(type));
      const Array column(backend(), type, {{edges.shape()[0], 1}}, edges.codes());
      EXPECT_TRUE(casts(x, random.among(fp8_types), Overflow::nan, {x.shape()}));
      for (const DType to : wide_float_types) {
        EXPECT_TRUE(casts(x, to, Overflow::nan, {x.shape()}));
        EXPECT_TRUE(casts(edges, to, Overflow::nan, {edges.shape()}));
      }
      if (oracle::bytes(type) == 2 || oracle::bytes(type) == 4) {
        const DType to = random.among(float_types());
        EXPECT_TRUE(casts_stochastically(x, to, Overflow::nan, {x.shape()}, 1));
      }
      EXPECT_TRUE(picks(column, edges, {}, {{edges.shape()[0], edges.shape()[0]}}));
      EXPECT_TRUE(picks_scalar(edges, 0.1, {}, {edges.shape()}));
      EXPECT_TRUE(
          clamps(edges, 5e-324, (int64_t{1} << 53) + 1, NanPolicy::propagate, {edges.shape()}));
      EXPECT_TRUE(reduces(array(type, {0, 1, 2, 1}), 0, {}));
      Codes subnormals(300, 1);
      subnormals[200] = 2;
      EXPECT_TRUE(reduces(array(type, subnormals), 0, {}));
    }
  }
}

TEST_P(Environment, QuantizationKeepsItsOwnModeAndRestoresTheCallers) {
  Random random(28);
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    use(std::make_unique<Hostile>(make_backend(GetParam()), rounding));
    const int64_t rows = backend().is_gpu() || rounding != FE_UPWARD ? 4 : 1000;  // for the threads
    Codes tiny(rows * 200);
    for (uint64_t& code : tiny) code = random.between(0, 0x00c00000);
    const Array subnormals(backend(), DType::float32, {{rows, 200}}, tiny);
    EXPECT_TRUE(
        quantizes(subnormals, {1, 32}, {.bound = 1, .min_scale = 0x1p-127}, {subnormals.shape()}));
    const Array scale(backend(), DType::float32, {{2, 1}}, {0x00400001, 0x3e99999a});
    for (const DType type : wide_float_types) {
      const Array x = array(type, {{2, 500}}, random);
      EXPECT_TRUE(quantizes(x, {1, 4}, {.divide = random.one_in(2)}, {x.shape()}));
      EXPECT_TRUE(dequantizes(array(DType::float8_e4m3fn, {x.shape()}, random), scale, per_token,
                              type, {x.shape()}));
    }
  }
}

TEST_P(Environment, TwoHostThreadsWithAStreamEach) {
  const auto work = [](const Backend& own, uint64_t seed) {
    Random random(seed);
    const int64_t count = is_emulated() ? 5000 : 200000;
    for (int round = 0; round < 6; ++round) {
      const Array x(own, DType::float32, {{count}}, random.codes(DType::float32, count));
      const int64_t winner = oracle::winner(Side::max, x.type(), NanPolicy::ignore, x.codes());
      const Array index = Array::expecting(own, DType::int64, {{}}, {uint64_t(winner)});
      own.run([&](const Context& on) { argmax(on, x.in(), 0, index.out(), {NanPolicy::ignore}); },
              workspace_size(own.context(), x.in()));
      EXPECT_TRUE(index.is_as_expected());
    }
  };
  // HIP forbids the synchronous copies that set up one thread's arrays while another captures.
  const std::string name = backend().is_gpu() ? "gpu" : GetParam();
  const std::jthread other([&] { work(*make_backend(name), 25); });
  work(*make_backend(name), 26);
}

}  // namespace
}  // namespace nan8::testing
