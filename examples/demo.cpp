/// Shows each family of kernels on edge values, and its throughput. It uses a GPU if there is one.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <memory>
#include <nan8/nan8.hpp>
#include <vector>

#ifdef NAN8_DEMO_HAS_HIP
#include <hip/hip_runtime_api.h>
#endif

namespace {

using nan8::NanPolicy;
using nan8::Overflow;

/// Where the demo runs, and memory that both it and the host can reach.
struct Machine {
  bool is_gpu = nan8::available(nan8::gpu(nullptr));
  std::vector<std::shared_ptr<void>> memory;

  template <class T>
  std::span<T> allocate(size_t count) {
#ifdef NAN8_DEMO_HAS_HIP
    if (is_gpu) {
      void* data = nullptr;
      if (hipMallocManaged(&data, count * sizeof(T)) != hipSuccess) throw std::bad_alloc();
      return {static_cast<T*>(memory.emplace_back(data, hipFree).get()), count};
    }
#endif
    return {static_cast<T*>(memory.emplace_back(std::make_shared<T[]>(count)).get()), count};
  }

  template <class T>
  std::span<T> copy(std::initializer_list<T> values) {
    const std::span<T> span = allocate<T>(values.size());
    std::ranges::copy(values, span.begin());
    return span;
  }

  nan8::Context context_for(const nan8::Input& x, int64_t segments) {
    if (!is_gpu) return nan8::cpu();
    const auto workspace = allocate<char>(nan8::workspace_size(nan8::gpu(nullptr), x, segments));
    return nan8::gpu(nullptr, workspace.data(), workspace.size());
  }

  void wait() const {
#ifdef NAN8_DEMO_HAS_HIP
    if (is_gpu && hipDeviceSynchronize() != hipSuccess) throw std::runtime_error("the GPU failed");
#endif
  }

  template <class T>
  void print(const char* label, std::span<T> values) const {
    wait();
    std::printf("  %-24s", label);
    for (const T value : values) std::printf("%8.4g", double(value));
    std::printf("\n");
  }
};

void show_edges(Machine& machine) {
  const auto x = machine.copy<float>({1.06F, -0.0F, 466, -INFINITY, NAN, -INFINITY});
  const auto y = machine.copy<float>({2, 0, NAN, -1, -INFINITY, NAN});
  const auto offsets = machine.copy<int32_t>({0, 3, 3, 6});
  const auto codes = machine.allocate<nan8::float8_e4m3fn>(x.size());
  const auto out = machine.allocate<float>(x.size());
  const auto mask = machine.allocate<bool>(x.size());
  const auto indices = machine.allocate<int64_t>(3);
  const nan8::Context on = machine.context_for(x, 3);

  std::printf("cast to float8_e4m3fn and back\n");
  machine.print("x", x);
  for (const auto& [name, overflow] : {std::pair{"saturate", Overflow::saturate},
                                       {"saturate_inf", Overflow::saturate_inf},
                                       {"nan", Overflow::nan}}) {
    nan8::cast(on, x, codes, {.overflow = overflow});
    nan8::cast(on, codes, out);
    machine.print(name, out);
  }

  std::printf("\nmaximum and isnan\n");
  machine.print("y", y);
  nan8::maximum(on, x, y, out);
  machine.print("maximum(x, y)", out);
  nan8::maximum(on, x, y, out, {.nan = NanPolicy::ignore});
  machine.print("the same, ignoring NaN", out);
  nan8::isnan(on, x, mask);
  machine.print("isnan(x)", mask);

  std::printf("\nargmax of the segments x[0:3], x[3:3] and x[3:6]\n");
  nan8::segment_argmax(on, x, offsets, indices);
  machine.print("the first NaN wins", indices);
  nan8::segment_argmax(on, x, offsets, indices, {.nan = NanPolicy::ignore});
  machine.print("ignoring NaN", indices);
}

void show_throughput(Machine& machine, int64_t count) {
  constexpr int64_t segments = 64;
  const auto x = machine.allocate<float>(count);
  const auto y = machine.allocate<float>(count);
  const auto out = machine.allocate<float>(count);
  const auto codes = machine.allocate<nan8::float8_e4m3fn>(count);
  const auto mask = machine.allocate<bool>(count);
  const auto offsets = machine.allocate<int64_t>(segments + 1);
  const auto indices = machine.allocate<int64_t>(segments);
  for (int64_t i = 0; i < count; ++i) x[i] = y[count - 1 - i] = float(i * 7919 % 1001) - 500;
  for (int64_t i = 0; i <= segments; ++i) offsets[i] = count * i * i / (segments * segments);
  const nan8::Context on = machine.context_for(x, segments);

  const auto time = [&](const char* name, int bytes_per_element, auto call) {
    constexpr int repeats = 10;
    call();
    machine.wait();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) call();
    machine.wait();
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    const double rate = double(count) * repeats / took.count();
    std::printf("  %-24s%8.1f Gelements/s%8.1f GB/s\n", name, rate, rate * bytes_per_element);
  };
  std::printf("\nthroughput on %lld float32 elements\n", static_cast<long long>(count));
  time("cast to float8_e4m3fn", 5, [&] { nan8::cast(on, x, codes); });
  time("maximum", 12, [&] { nan8::maximum(on, x, y, out); });
  time("isnan", 5, [&] { nan8::isnan(on, x, mask); });
  time("segment_argmax", 4, [&] { nan8::segment_argmax(on, x, offsets, indices); });
}

}  // namespace

int main(int argc, char** argv) try {
  Machine machine;
  std::printf("nan8 on the %s\n\n", machine.is_gpu ? "GPU" : "CPU");
  show_edges(machine);
  show_throughput(machine, argc > 1 ? std::stoll(argv[1]) : 64 << 20);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
