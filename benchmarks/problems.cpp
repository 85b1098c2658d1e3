#include "benchmarks/problems.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "nan8/rules/convert.hpp"

namespace nan8::benchmarks {
namespace {

using enum DType;

int bytes_of(DType type) { return rules::format_of(type).bytes(); }

/// Magnitudes from 2^-6 to 2^6, with either sign and a random mantissa.
Buffer random_values(DType type, int64_t count) {
  static uint64_t state = 1;
  const rules::Format format = rules::format_of(type);
  const uint64_t smallest = (format.bias - 6) * format.smallest_normal();
  const Buffer buffer(count * format.bytes());
  for (int64_t i = 0; i < count; ++i) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const auto magnitude =
        uint64_t(double(state >> 32) * 0x1p-32 * 12 * double(format.smallest_normal()));
    const uint64_t code = smallest + magnitude + (state >> 31 & 1) * format.sign();
    std::memcpy(buffer.data() + i * format.bytes(), &code, format.bytes());
  }
  return buffer;
}

Buffer good_scales(DType type, int64_t count) {
  const Buffer scales(count * bytes_of(type));
  if (type == float8_e8m0fnu) {
    std::memset(scales.data(), 125, count);
  } else {
    std::fill_n(reinterpret_cast<float*>(scales.data()), count, 0.3F);
  }
  return scales;
}

/// fp4 has two codes in an element.
Dims shape_of_codes(const Dims& shape, DType codes) {
  return {shape.data()[0], shape.data()[1] / rules::format_of(codes).codes_per_element()};
}

}  // namespace

Buffer::Buffer(size_t size) : size_(size) {
  constexpr size_t huge_page = 2 << 20;
  const size_t rounded = (size / huge_page + 1) * huge_page;
  memory_.reset(static_cast<std::byte*>(std::aligned_alloc(huge_page, rounded)), std::free);
  if (!memory_) throw std::bad_alloc();
  madvise(memory_.get(), rounded, MADV_HUGEPAGE);
  std::memset(memory_.get(), 0, size);
}

Addresses Problem::host_addresses() const {
  Addresses addresses;
  for (const Buffer& buffer : buffers) addresses.push_back(buffer.data());
  return addresses;
}

Problem unary(DType from, DType to, const Layout& x, const Unary& op) {
  const int64_t count = x.shape.product();
  return {{count, bytes_of(from), 1, bytes_of(to)},
          {random_values(from, x.extent), Buffer(count * bytes_of(to))},
          1,
          [=](const Context& on, const Addresses& at) {
            op(on, {at[0], from, x.shape, x.strides}, {at[1], to, x.shape});
          }};
}

Problem casting(DType from, DType to, const Layout& x, const CastOptions& options) {
  return unary(from, to, x, [=](auto&... arguments) { cast(arguments..., options); });
}

Problem pairs(DType type, NanPolicy nan, Dims shape, const Layout& b) {
  const int64_t count = shape.product();
  return {
      {count, bytes_of(type), b.shape.product() == count ? 2 : 1, bytes_of(type)},
      {random_values(type, count), random_values(type, b.extent), Buffer(count * bytes_of(type))},
      2,
      [=](const Context& on, const Addresses& at) {
        maximum(on, {at[0], type, shape}, {at[1], type, b.shape, b.strides}, {at[2], type, shape},
                {nan});
      }};
}

Problem quantizing(DType from, Dims shape, const Recipe& recipe, const QuantizeOptions& options) {
  const int64_t count = shape.product();
  const Dims scales = scale_shape(shape, recipe.block);
  const Dims codes = shape_of_codes(shape, recipe.codes);
  return {{codes.product(), int(count / codes.product()) * bytes_of(from), 1, 1},
          {random_values(from, count), Buffer(scales.product() * bytes_of(recipe.scale_type)),
           Buffer(codes.product())},
          1,
          [=](const Context& on, const Addresses& at) {
            quantize(on, {at[0], from, shape}, recipe.block, {at[2], recipe.codes, codes},
                     {at[1], recipe.scale_type, scales}, options);
          }};
}

Problem fake_quantizing(DType type, Dims shape, const Recipe& recipe) {
  const int64_t count = shape.product();
  const Dims scales = scale_shape(shape, recipe.block);
  return {{count, bytes_of(type), 1, bytes_of(type)},
          {random_values(type, count), Buffer(scales.product() * bytes_of(recipe.scale_type)),
           Buffer(count * bytes_of(type))},
          1,
          [=](const Context& on, const Addresses& at) {
            fake_quantize(on, {at[0], type, shape}, recipe.block, recipe.codes,
                          {at[2], type, shape}, {at[1], recipe.scale_type, scales});
          }};
}

Problem dequantizing(DType to, Dims shape, const Recipe& recipe) {
  const int64_t count = shape.product();
  const Dims scales = scale_shape(shape, recipe.block);
  const Dims codes = shape_of_codes(shape, recipe.codes);
  // Any byte is two fp4 codes, so fp8's serve.
  return {{codes.product(), 1, 1, int(count / codes.product()) * bytes_of(to)},
          {random_values(float8_e4m3fn, codes.product()),
           good_scales(recipe.scale_type, scales.product()), Buffer(count * bytes_of(to))},
          2,
          [=](const Context& on, const Addresses& at) {
            dequantize(on, {at[0], recipe.codes, codes}, {at[1], recipe.scale_type, scales},
                       recipe.block, {at[2], to, shape});
          }};
}

Problem changing_family(int64_t count) {
  const int64_t scale_count = (count + 127) / 128;
  return {{count, 1, 1, 1},
          {random_values(float8_e4m3fn, count), good_scales(float32, scale_count),
           Buffer(scale_count * sizeof(float)), Buffer(count)},
          2,
          [=](const Context& on, const Addresses& at) {
            to_fnuz(on, {at[0], float8_e4m3fn, {count}}, {at[1], float32, {scale_count}},
                    {at[3], float8_e4m3fnuz, {count}}, {at[2], float32, {scale_count}});
          }};
}

Problem scanning(DType type, int64_t count) {
  return {{count, bytes_of(type), 1, 0},
          {random_values(type, count), Buffer(3 * sizeof(int64_t))},
          1,
          [=](const Context& on, const Addresses& at) {
            scan_nonfinite(on, {at[0], type, {count}}, {at[1], int64, {3}});
          }};
}

Problem along_axis(DType type, int64_t rows, int64_t columns, int axis, NanPolicy nan,
                   int64_t padding) {
  const int64_t outputs = axis == 0 ? columns : rows;
  const auto x = [=](const void* data) {
    return Input(data, type, {rows, columns}, {columns + padding, 1});
  };
  return {{rows * columns, bytes_of(type), 1, 0},
          {random_values(type, rows * (columns + padding)), Buffer(outputs * sizeof(int64_t))},
          1,
          [=](const Context& on, const Addresses& at) {
            argmax(on, x(at[0]), axis, {at[1], int64, {outputs}}, {nan});
          },
          [=](const Context& on) { return workspace_size(on, x(nullptr)); }};
}

Problem segmented(DType type, const testing::Mix& mix, int64_t count, int64_t features) {
  const int64_t rows = count / features;
  const std::vector<int64_t> lengths = testing::draw_lengths(mix, rows, 1);
  const int64_t segments = std::ssize(lengths);
  const Buffer offsets((segments + 1) * sizeof(int64_t));
  std::inclusive_scan(lengths.begin(), lengths.end(),
                      reinterpret_cast<int64_t*>(offsets.data()) + 1);
  const auto x = [=](const void* data) { return Input(data, type, {rows, features}); };
  return {{rows * features, bytes_of(type), 1, 0},
          {random_values(type, count), offsets, Buffer(segments * features * bytes_of(type)),
           Buffer(segments * features * sizeof(int64_t))},
          2,
          [=](const Context& on, const Addresses& at) {
            segment_argmax(on, x(at[0]), {at[1], int64, {segments + 1}},
                           {at[2], type, {segments, features}},
                           {at[3], int64, {segments, features}});
          },
          [=](const Context& on) { return workspace_size(on, x(nullptr), segments); },
          type == float32 && features == 1 ? segments : 0};
}

Problem selecting(DType type, int64_t rows, int64_t columns, int64_t k) {
  const auto x = [=](const void* data) { return Input(data, type, {rows, columns}); };
  return {{rows * columns, bytes_of(type), 1, 0},
          {random_values(type, rows * columns), Buffer(rows * k * bytes_of(type)),
           Buffer(rows * k * sizeof(int64_t))},
          1,
          [=](const Context& on, const Addresses& at) {
            topk(on, x(at[0]), k, 1, {at[1], type, {rows, k}}, {at[2], int64, {rows, k}});
          },
          [=](const Context& on) { return topk_workspace_size(on, x(nullptr), k, 1); }};
}

}  // namespace nan8::benchmarks
