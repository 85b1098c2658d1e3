/// Times the GPU kernels in replayed graphs, beside a device-to-device copy, an empty launch and
/// the vendor's segmented ArgMax. NAN8_ELEMENTS (64Mi), NAN8_ROUNDS (11) and NAN8_COPIES (at most
/// 64) change the run.
#include <cstring>
#include <iostream>
#include <memory>

#include "benchmarks/measure.hpp"
#include "benchmarks/workloads.hpp"
#include "tests/support/gpu_calls.hpp"

#ifdef NAN8_CUDA
#include <cub/device/device_segmented_reduce.cuh>
namespace vendor = cub;
#else
#include <hip/hip_runtime.h>

#include <hipcub/device/device_segmented_reduce.hpp>
namespace vendor = hipcub;
#endif

namespace nan8::benchmarks {
namespace {

using testing::allocate_on_gpu;
using testing::require;
using Memory = std::shared_ptr<std::byte>;

/// Copies of a problem's buffers. Together they exceed the 256 MB cache of an MI300X, unless the
/// problem is so small that its time is latency.
class Rotation {
 public:
  explicit Rotation(const Problem& problem) {
    for (const Buffer& buffer : problem.buffers) bytes_ += buffer.size();
    const size_t copies =
        std::clamp<size_t>((768 << 20) / bytes_ + 1, 2, setting("NAN8_COPIES", 64));
    addresses_.resize(copies);
    for (Addresses& copy : addresses_) {
      for (const Buffer& buffer : problem.buffers) {
        copy.push_back(memory_.emplace_back(allocate_on_gpu(buffer.size())).get());
        require(hipMemcpy(copy.back(), buffer.data(), buffer.size(), hipMemcpyDefault));
      }
    }
  }

  size_t bytes() const { return bytes_; }
  size_t size() const { return addresses_.size(); }
  const Addresses& operator[](size_t i) const { return addresses_[i % size()]; }

 private:
  size_t bytes_ = 0;
  std::vector<Memory> memory_;
  std::vector<Addresses> addresses_;
};

/// Replays a graph that makes the call on each copy, so that the host's time doesn't count.
template <class Call>
Contender timed(hipStream_t stream, const Rotation& rotation, Call call) {
  const testing::Graph graph(stream, [&] {
    for (size_t i = 0; i < rotation.size(); ++i) call(i);
  });
  graph.launch_and_wait();
  return [=, calls = rotation.size()] {
    hipEvent_t events[2];
    for (hipEvent_t& event : events) require(hipEventCreate(&event));
    require(hipEventRecord(events[0], stream));
    graph.launch();
    require(hipEventRecord(events[1], stream));
    require(hipEventSynchronize(events[1]));
    float milliseconds = 0;
    require(hipEventElapsedTime(&milliseconds, events[0], events[1]));
    for (hipEvent_t event : events) require(hipEventDestroy(event));
    return milliseconds * 1e-3 / double(calls);
  };
}

template <class T>
std::vector<T> download(const void* data, size_t count) {
  std::vector<T> host(count);
  require(hipMemcpy(host.data(), data, count * sizeof(T), hipMemcpyDefault));
  return host;
}

void check_against_cpu(const Problem& problem, const Addresses& on_gpu) {
  problem.call(cpu(), problem.host_addresses());
  for (size_t i = problem.input_count; i < on_gpu.size(); ++i) {
    const Buffer& expected = problem.buffers[i];
    if (std::memcmp(download<char>(on_gpu[i], expected.size()).data(), expected.data(),
                    expected.size()) != 0) {
      throw std::runtime_error("the result differs from the CPU's");
    }
  }
}

class VendorArgMax {
 public:
  VendorArgMax(const Problem& problem, const Addresses& any, hipStream_t stream)
      : problem_(problem),
        stream_(stream),
        winners_(allocate_on_gpu(problem.segments * sizeof(Winner))) {
    run(any);  // without scratch memory, this only asks for its size
    scratch_ = allocate_on_gpu(std::max<size_t>(scratch_size_, 1));
  }

  void run(const Addresses& at) {
    const auto* offsets = static_cast<const int64_t*>(at[1]);
    require(vendor::DeviceSegmentedReduce::ArgMax(
        scratch_.get(), scratch_size_, static_cast<const float*>(at[0]),
        reinterpret_cast<Winner*>(winners_.get()), int(problem_.segments), offsets, offsets + 1,
        stream_));
  }

  /// Its index for an empty segment is its own affair.
  void check_against_cpu() const {
    const std::vector<Winner> winners = download<Winner>(winners_.get(), problem_.segments);
    const auto* indices = reinterpret_cast<const int64_t*>(problem_.buffers.back().data());
    for (int64_t i = 0; i < problem_.segments; ++i) {
      if (indices[i] >= 0 && winners[i].key != indices[i])
        throw std::runtime_error("the vendor's result differs");
    }
  }

 private:
  using Winner = vendor::KeyValuePair<int, float>;

  const Problem& problem_;
  hipStream_t stream_;
  Memory winners_;
  Memory scratch_;
  size_t scratch_size_ = 0;
};

__global__ void empty_kernel() {}

void measure(benchmark::State& state, const Problem& problem) {
  const testing::Stream owner = testing::make_stream();
  hipStream_t stream = owner.get();
  const Rotation rotation(problem);
  const size_t workspace_size = problem.workspace(gpu(stream));
  const Memory workspace = allocate_on_gpu(std::max<size_t>(workspace_size, 1));
  const Context context = gpu(stream, workspace.get(), workspace_size);

  std::vector<Contender> contenders{
      timed(stream, rotation, [&](size_t i) { problem.call(context, rotation[i]); })};
  check_against_cpu(problem, rotation[0]);

  const size_t copied = problem.buffers[0].size();
  contenders.push_back(timed(stream, rotation, [&](size_t i) {
    require(hipMemcpyAsync(rotation[i + rotation.size() / 2][0], rotation[i][0], copied,
                           hipMemcpyDefault, stream));
  }));

  contenders.push_back(timed(stream, rotation, [&](size_t) {
    require(hipLaunchKernel(reinterpret_cast<const void*>(empty_kernel), dim3(1), dim3(1), nullptr,
                            0, stream));
  }));

  // It takes a block for each segment, and a launch has fewer than 2^32 threads.
  std::optional<VendorArgMax> vendor;
  if (0 < problem.segments && problem.segments < 1 << 24) {
    vendor.emplace(problem, rotation[0], stream);
    contenders.push_back(timed(stream, rotation, [&](size_t i) { vendor->run(rotation[i]); }));
    vendor->check_against_cpu();
  }

  const std::vector<double> seconds = race(state, contenders);
  const double rate = double(rotation.bytes()) / seconds[0];
  state.counters["GB/s"] = rate * 1e-9;
  state.counters["%copy"] = 100 * rate / (2 * double(copied) / seconds[1]);
  state.counters["us_over_empty"] = (seconds[0] - seconds[2]) * 1e6;
  if (vendor) state.counters["x_vendor"] = seconds[3] / seconds[0];
}

}  // namespace
}  // namespace nan8::benchmarks

int main(int argc, char** argv) {
  using namespace nan8::benchmarks;
  if (!nan8::available(nan8::gpu(nullptr))) {
    std::cerr << nan8_last_error() << '\n';
    return EXIT_FAILURE;
  }
  return run_all(argc, argv, workloads(setting("NAN8_ELEMENTS", 64 << 20)), measure);
}
