/// The calls that both benchmark programs time.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "nan8/nan8.hpp"

namespace nan8::benchmarks {

/// Page-aligned host memory, on huge pages where the system has them, as NumPy's is.
class Buffer {
 public:
  explicit Buffer(size_t size);

  std::byte* data() const { return memory_.get(); }
  size_t size() const { return size_; }

 private:
  size_t size_;
  std::shared_ptr<std::byte> memory_;
};

/// What a loop with no arithmetic would read and write. For reductions, only the values read.
struct Traffic {
  int64_t elements;
  int input_bytes;
  int inputs;
  int output_bytes;

  int64_t bytes() const { return elements * (input_bytes * inputs + output_bytes); }
};

/// The addresses of a problem's buffers, in host or device memory.
using Addresses = std::vector<void*>;

struct Problem {
  Traffic traffic;
  std::vector<Buffer> buffers;  ///< the inputs, and then the outputs
  size_t input_count;
  std::function<void(const Context&, const Addresses&)> call;
  std::function<size_t(const Context&)> workspace = [](const Context&) { return 0; };
  int64_t segments = 0;  ///< if set: float32 values, int64 offsets, winning values, int64 indices

  Addresses host_addresses() const;
};

struct Workload {
  std::string name;
  std::function<Problem()> make;
};

/// `large` is the number of elements that is beyond the cache.
std::vector<Workload> workloads(int64_t large);

}  // namespace nan8::benchmarks
