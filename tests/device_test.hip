/// nan8/device.hpp and nan8/scalar.hpp in kernels that aren't the library's.
#include <cmath>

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
