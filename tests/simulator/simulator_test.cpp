/// The simulator's own rules.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <hip/hip_runtime.h>

#include <algorithm>
#include <vector>

#include "nan8/nan8.hpp"

namespace {

__global__ void note_order_kernel(std::vector<uint32_t>* order) {
  order->push_back(blockIdx.x * blockDim.x + threadIdx.x);
}

__global__ void skip_barrier_kernel(std::vector<uint32_t>*) {
  if (threadIdx.x != 5) __syncthreads();
}

hipError_t launch(void (*kernel)(std::vector<uint32_t>*), uint32_t workgroups, uint32_t threads,
                  std::vector<uint32_t>* order = nullptr) {
  void* arguments[] = {static_cast<void*>(&order)};
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(workgroups), dim3(threads),
                         arguments, 0, nullptr);
}

TEST(Simulator, EnforcesLaunchLimits) {
  EXPECT_EQ(launch(note_order_kernel, 0, 256), hipErrorInvalidConfiguration);
  EXPECT_EQ(launch(note_order_kernel, 1, 1025), hipErrorInvalidConfiguration);
  EXPECT_EQ(launch(note_order_kernel, 1 << 24, 256), hipErrorInvalidConfiguration);
}

TEST(Simulator, RunsEveryLaneOnceInShuffledOrder) {
  std::vector<uint32_t> order;
  ASSERT_EQ(launch(note_order_kernel, 16, 256, &order), hipSuccess);
  EXPECT_FALSE(std::ranges::is_sorted(order, {}, [](uint32_t id) { return id / 256; }));
  EXPECT_TRUE(std::ranges::adjacent_find(order, [](uint32_t a, uint32_t b) {
                return a / 256 == b / 256 && a / 64 > b / 64;
              }) != order.end());
  std::ranges::sort(order);
  ASSERT_EQ(order.size(), 16 * 256);
  for (uint32_t i = 0; i < order.size(); ++i) ASSERT_EQ(order[i], i);
}

TEST(Simulator, StopsAtABarrierThatALaneSkips) {
  EXPECT_DEATH(launch(skip_barrier_kernel, 1, 64), "lanes diverge");
}

TEST(Simulator, ALaunchIntoASpoiltCaptureIsAnError) {
  hipStream_t stream = nullptr;
  hipGraph_t graph = nullptr;
  std::array<float, 1> x{};
  ASSERT_EQ(hipStreamCreate(&stream), hipSuccess);
  ASSERT_EQ(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal), hipSuccess);
  EXPECT_NE(hipStreamSynchronize(stream), hipSuccess);
  EXPECT_THAT(
      [&] { nan8::maximum(nan8::gpu(stream), x, 1, x); },
      testing::ThrowsMessage<nan8::Error>(testing::HasSubstr("the launch failed: not permitted")));
  EXPECT_EQ(hipStreamEndCapture(stream, &graph), hipSuccess);
  EXPECT_EQ(hipGraphDestroy(graph), hipSuccess);
  EXPECT_EQ(hipStreamDestroy(stream), hipSuccess);
}

TEST(UnknownChip, IsNamedWithTheOptionToSet) {
  const nan8::Context context = nan8::gpu(nullptr);
  EXPECT_EQ(nan8_check_context(&context), NAN8_UNAVAILABLE);
  EXPECT_THAT(nan8_last_error(),
              testing::ContainsRegex("GPU 0 is gfx1151.*add it to NAN8_SIMULATED_TARGETS"));
}

}  // namespace
