/// Each kind of call, with its data.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "nan8/nan8.hpp"
#include "tests/support/lengths.hpp"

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

struct Layout {
  Dims shape;
  Dims strides = {};
  int64_t extent = shape.product();  ///< of its memory, in elements
};

using Unary = std::function<void(const Context&, const Input&, const Output&)>;

Problem unary(DType from, DType to, const Layout& x, const Unary& op);
Problem casting(DType from, DType to, const Layout& x, const CastOptions& options = {});
Problem pairs(DType type, NanPolicy nan, Dims shape, const Layout& b);
Problem scanning(DType type, int64_t count);

/// What a quantized array is made of.
struct Recipe {
  Block block;
  DType scale_type = DType::float32;
  DType codes = DType::float8_e4m3fn;
};

Problem quantizing(DType from, Dims shape, const Recipe& recipe,
                   const QuantizeOptions& options = {});
Problem fake_quantizing(DType type, Dims shape, const Recipe& recipe);
Problem dequantizing(DType to, Dims shape, const Recipe& recipe);
Problem changing_family(int64_t count);

Problem along_axis(DType type, int64_t rows, int64_t columns, int axis, NanPolicy nan,
                   int64_t padding);
Problem segmented(DType type, const testing::Mix& mix, int64_t count, int64_t features = 1);
Problem selecting(DType type, int64_t rows, int64_t columns, int64_t k);

}  // namespace nan8::benchmarks
