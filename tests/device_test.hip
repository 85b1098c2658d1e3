/// nan8/device.hpp and nan8/scalar.hpp in kernels that aren't the library's.
#include <cmath>

#include "examples/fused_mxfp4.hpp"
#include "examples/fused_relu.hpp"
#include "nan8/scalar.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/gpu_calls.hpp"

namespace nan8::testing {

constexpr uint32_t sweep_chunk = 1 << 28;

__global__ void count_up_kernel(uint32_t* x, uint32_t first) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = first + i;
}

template <class To>
__global__ void compare_kernel(const float* x, const To* codes, Overflow overflow,
                               unsigned long long* tally) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  const int wrong = __syncthreads_count(scalar::cast<To>(x[i], overflow).bits != codes[i].bits);
  if (threadIdx.x == 0 && wrong != 0) atomicAdd(tally, static_cast<unsigned long long>(wrong));
}

/// Counts the codes and scales that differ from the library's. A lane has 16 elements, and two
/// lanes a block. A seed of 0 means rounding to nearest.
template <class To, class Scale, class From>
__global__ void quantize_kernel(const device::Pack<From, 16>* x,
                                const device::CodesOf<To, 16>* codes, const Scale* scales,
                                ScaleRule rule, Overflow overflow, uint64_t seed,
                                unsigned long long* tally) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  auto own = device::quantize<To, 2, Scale>(x[i], rule, overflow);
  if (seed != 0) {
    own.codes = device::Quantize<To, Scale>(rule, overflow)
                    .codes(x[i], own.scale, device::noise<16>({seed}, 16 * i));
  }
  using Bits = BitsOf<Scale>;
  bool is_wrong = std::bit_cast<Bits>(own.scale) != std::bit_cast<Bits>(scales[i / 2]);
  for (int w = 0; w < own.codes.word_count; ++w)
    is_wrong |= own.codes.words[w] != codes[i].words[w];
  if (is_wrong) atomicAdd(tally, 1ULL);
}

__global__ void unpack_kernel(const Fp4s* codes, device::Pack<float, 8>* values) {
  if (threadIdx.x < 2) values[threadIdx.x] = device::unpack(codes[threadIdx.x]);
}

namespace {

template <class... Parameters>
void launch(const Context& on, void (*kernel)(Parameters...), uint32_t threads,
            std::type_identity_t<Parameters>... arguments) {
  void* pointers[] = {static_cast<void*>(&arguments)...};
  require(hipLaunchKernel(reinterpret_cast<const void*>(kernel), dim3((threads + 255) / 256),
                          dim3(256), pointers, 0, static_cast<hipStream_t>(on.stream)));
}

class OwnKernels : public Checks {
 protected:
  /// Compares nan8_cast of `count` consecutive floats from each of `firsts` with the portable rule.
  template <class To>
  void sweep(const std::vector<uint32_t>& firsts, uint32_t count) const {
    const Memory floats = backend().allocate(size_t{count} * sizeof(float));
    const Memory bytes = backend().allocate(count);
    const auto* x = reinterpret_cast<const float*>(floats.get());
    auto* codes = reinterpret_cast<To*>(bytes.get());
    const Array wrong = array(DType::uint64, {0});
    backend().run([&](const Context& on) {
      for (const uint32_t first : firsts) {
        launch(on, count_up_kernel, count, reinterpret_cast<uint32_t*>(floats.get()), first);
        for (const Overflow overflow : overflows) {
          cast(on, {x, {count}}, {codes, {count}}, {overflow});
          launch(on, compare_kernel<To>, count, x, codes, overflow,
                 static_cast<unsigned long long*>(wrong.data()));
        }
      }
    });
    EXPECT_TRUE(wrong.holds({0})) << "mismatches for " << oracle::name(dtype_of<To>);
  }

  /// Compares device::quantize with nan8_quantize, on one workgroup's elements.
  template <class To, class Scale, class From>
  void quantize_both_ways(ScaleRule rule, Overflow overflow, Random& random) const {
    constexpr int64_t lanes = 256, count = 16 * lanes;
    Codes elements;
    while (std::ssize(elements) < count) {
      const Codes block = random.codes(dtype_of<From>, 32);
      elements.insert(elements.end(), block.begin(), block.end());
    }
    const Array x = array(dtype_of<From>, elements);
    const Memory codes = backend().allocate(count);
    const Memory scales = backend().allocate(count / 32 * sizeof(Scale));
    const Array wrong = array(DType::uint64, {0});
    backend().run([&](const Context& on) {
      for (const uint64_t seed : {0, 1234}) {
        QuantizeOptions options{.scale_rule = rule, .overflow = overflow};
        if (seed != 0) options.seed = Seed{seed};
        quantize(on, x.in(), {1, 32},
                 {codes.get(), dtype_of<To>, {device::is_fp4<To> ? count / 2 : count}},
                 {scales.get(), dtype_of<Scale>, {count / 32}}, options);
        launch(on, quantize_kernel<To, Scale, From>, lanes,
               static_cast<const device::Pack<From, 16>*>(x.data()),
               reinterpret_cast<const device::CodesOf<To, 16>*>(codes.get()),
               reinterpret_cast<const Scale*>(scales.get()), rule, overflow, seed,
               static_cast<unsigned long long*>(wrong.data()));
      }
    });
    EXPECT_TRUE(wrong.holds({0})) << "mismatches for " << oracle::name(dtype_of<To>);
  }

  void sweep_every_format(const std::vector<uint32_t>& firsts, uint32_t count) const {
    sweep<float8_e4m3fn>(firsts, count);
    sweep<float8_e5m2>(firsts, count);
    sweep<float8_e4m3fnuz>(firsts, count);
    sweep<float8_e5m2fnuz>(firsts, count);
  }
};

using Device = OwnKernels;
using SlowDevice = OwnKernels;
INSTANTIATE_TEST_SUITE_P(, Device, ::testing::Values("gpu"),
                         [](const auto& info) { return info.param; });
INSTANTIATE_TEST_SUITE_P(, SlowDevice, ::testing::Values("gpu"),
                         [](const auto& info) { return info.param; });

TEST_P(Device, TheFusedExample) {
  const Array x = array(DType::float32,
                        codes_of(DType::float32, {1, -3, NAN, 300, -0.0, INFINITY, 0x1p-10, 8.5}));
  const Array out =
      expecting(DType::float8_e4m3fn, {0x40, 0x00, 0x7f, 0x7e, 0x00, 0x7f, 0x01, 0x58});
  backend().run([&](const Context& on) {
    launch(on, fused_relu, 2, static_cast<const Floats*>(x.data()), 2.0F,
           static_cast<Fp8s*>(out.data()), 2);
  });
  EXPECT_TRUE(out.is_as_expected());
}

TEST_P(Device, TheFusedMxfp4Example) {
  // The first block has each tie, times 4, and a gate that shuts. The second has a NaN.
  Codes gates = codes_of(DType::bfloat16, {4, 4, 4, 4, 4, 4, 4, 4, -1, 2});
  Codes ups = codes_of(DType::bfloat16, {0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5, 6, 100, -3});
  Codes pairs{0x20, 0x42, 0x64, 0x76, 0xb0};
  gates.resize(64, 0x3f80);
  ups.resize(32);
  ups.resize(64, 0x3f80);
  gates[50] = 0x7fc0;
  pairs.resize(32);
  const Array gate = array(DType::bfloat16, gates);
  const Array up = array(DType::bfloat16, ups);
  const Array out = expecting(DType::uint8, pairs);
  const Array scales = expecting(DType::uint8, {0x81, 0xff});
  backend().run([&](const Context& on) {
    launch(on, fused_mxfp4, 8, static_cast<const Activations*>(gate.data()),
           static_cast<const Activations*>(up.data()), static_cast<Fp4s*>(out.data()),
           static_cast<float8_e8m0fnu*>(scales.data()), 8);
  });
  EXPECT_TRUE(out.is_as_expected());
  EXPECT_TRUE(scales.is_as_expected());
}

TEST_P(Device, BlocksGetTheLibrarysBytes) {
  using enum ScaleRule;
  Random random(1);
  for (const Overflow overflow : overflows) {
    quantize_both_ways<float8_e4m3fn, float, bfloat16>(by_scale_type, overflow, random);
    quantize_both_ways<float8_e5m2fnuz, bfloat16, float16>(reciprocal, overflow, random);
    if (overflow == Overflow::nan) continue;
    for (const ScaleRule rule : {by_scale_type, pow2_floor})
      quantize_both_ways<float4_e2m1fn_x2, float8_e8m0fnu, float>(rule, overflow, random);
  }
}

TEST_P(Device, UnpackGivesEachFp4Value) {
  const Array codes = array(DType::uint8, {0x10, 0x32, 0x54, 0x76, 0x98, 0xba, 0xdc, 0xfe});
  const Array values = expecting(
      DType::float32,
      codes_of(DType::float32, {0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6}));
  backend().run([&](const Context& on) {
    launch(on, unpack_kernel, 2, static_cast<const Fp4s*>(codes.data()),
           static_cast<device::Pack<float, 8>*>(values.data()));
  });
  EXPECT_TRUE(values.is_as_expected());
}

TEST_P(Device, TheInstructionsMatchThePortableRuleAtTheEdges) {
  sweep_every_format({0x43e7ff00, 0x476fff00, 0x7f7fff00, 0xffffff00}, 512);
}

TEST_P(SlowDevice, TheInstructionsMatchThePortableRuleOnEveryFloat32) {
  if (is_slow()) GTEST_SKIP() << "too large without real hardware";
  std::vector<uint32_t> firsts;
  for (uint64_t first = 0; first < uint64_t{1} << 32; first += sweep_chunk) firsts.push_back(first);
  sweep_every_format(firsts, sweep_chunk);
}

}  // namespace
}  // namespace nan8::testing
