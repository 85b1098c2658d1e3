#include "benchmarks/workloads.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>

#include "nan8/rules/convert.hpp"
#include "tests/support/lengths.hpp"

namespace nan8::benchmarks {
namespace {

using enum DType;

int bytes_of(DType type) { return rules::format_of(type).bytes(); }
std::string name_of(DType type) { return rules::format_of(type).name; }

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

Buffer good_scales(int64_t count) {
  const Buffer scales(count * sizeof(float));
  std::fill_n(reinterpret_cast<float*>(scales.data()), count, 0.3F);
  return scales;
}

struct Layout {
  Dims shape;
  Dims strides = {};
  int64_t extent = shape.product();  ///< of its memory, in elements
};

using Unary = std::function<void(const Context&, const Input&, const Output&)>;

Problem unary(DType from, DType to, const Layout& x, const Unary& op) {
  const int64_t count = x.shape.product();
  return {{count, bytes_of(from), 1, bytes_of(to)},
          {random_values(from, x.extent), Buffer(count * bytes_of(to))},
          1,
          [=](const Context& on, const Addresses& at) {
            op(on, {at[0], from, x.shape, x.strides}, {at[1], to, x.shape});
          }};
}

Problem casting(DType from, DType to, const Layout& x) {
  return unary(from, to, x, [](auto&... arguments) { cast(arguments...); });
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

Problem quantizing(DType from, Dims shape, Block block, DType scale_type) {
  const int64_t count = shape.product();
  const Dims scales = scale_shape(shape, block);
  return {
      {count, bytes_of(from), 1, 1},
      {random_values(from, count), Buffer(scales.product() * bytes_of(scale_type)), Buffer(count)},
      1,
      [=](const Context& on, const Addresses& at) {
        quantize(on, {at[0], from, shape}, block, {at[2], float8_e4m3fn, shape},
                 {at[1], scale_type, scales});
      }};
}

Problem dequantizing(DType to, Dims shape, Block block) {
  const int64_t count = shape.product();
  const Dims scales = scale_shape(shape, block);
  return {{count, 1, 1, bytes_of(to)},
          {random_values(float8_e4m3fn, count), good_scales(scales.product()),
           Buffer(count * bytes_of(to))},
          2,
          [=](const Context& on, const Addresses& at) {
            dequantize(on, {at[0], float8_e4m3fn, shape}, {at[1], float32, scales}, block,
                       {at[2], to, shape});
          }};
}

Problem changing_family(int64_t count) {
  const int64_t scale_count = (count + 127) / 128;
  return {{count, 1, 1, 1},
          {random_values(float8_e4m3fn, count), good_scales(scale_count),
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

Problem along_axis(DType type, int64_t rows, int64_t columns, int axis, NanPolicy nan = {},
                   int64_t padding = 0) {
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

Problem segmented(DType type, const testing::Mix& mix, int64_t count, int64_t features = 1) {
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

void add_elementwise(std::vector<Workload>& all, int64_t count) {
  const std::string size = '/' + std::to_string(count);
  const Layout flat{{count}};
  const std::pair<DType, DType> casts[] = {
      {float32, float8_e4m3fn},    {float32, float8_e4m3fnuz}, {bfloat16, float8_e4m3fn},
      {bfloat16, float8_e5m2fnuz}, {float16, float8_e5m2},     {float64, float8_e4m3fn},
      {float8_e4m3fn, bfloat16},   {float8_e4m3fnuz, float32}, {float8_e4m3fn, float8_e4m3fnuz}};
  for (const auto& types : casts) {
    all.push_back({"cast/" + name_of(types.first) + "/" + name_of(types.second) + size,
                   [=] { return casting(types.first, types.second, flat); }});
  }
  all.push_back({"to_fnuz" + size, [=] { return changing_family(count); }});
  // A GPU has kernels without the NaN guard for integers.
  for (const DType type : {float64, float32, bfloat16, float8_e4m3fn, int32}) {
    const NanPolicy nan = type == bfloat16 ? NanPolicy::ignore : NanPolicy::propagate;
    const std::string suffix = name_of(type) + size;
    all.push_back({"maximum/" + suffix, [=] { return pairs(type, nan, flat.shape, flat); }});
    all.push_back({"clamp/" + suffix, [=] {
                     return unary(type, type, flat,
                                  [](auto& on, auto& x, auto& out) { clamp(on, x, -1, 6, out); });
                   }});
    if (type == int32) continue;
    all.push_back({"isnan/" + suffix, [=] { return unary(type, boolean, flat, isnan); }});
    all.push_back({"scan/" + suffix, [=] { return scanning(type, count); }});
  }
}

void add_layouts(std::vector<Workload>& all, int64_t count) {
  const auto side = int64_t(std::sqrt(double(count)));
  const Dims square{side, side};
  const std::pair<std::string, Layout> layouts[] = {
      {"sliced", {square, {side + 80, 1}, side * (side + 80)}},
      {"transposed", {square, {1, side}}},
      {"row", {{side}}},
      {"column", {{side, 1}}}};
  for (const auto& entry : layouts) {
    for (const DType type : {float32, bfloat16}) {
      const std::string suffix = entry.first + "/" + name_of(type);
      all.push_back(
          {"layout/maximum/" + suffix, [=] { return pairs(type, {}, square, entry.second); }});
      if (entry.second.shape.product() < side * side) continue;
      all.push_back(
          {"layout/cast/" + suffix, [=] { return casting(type, float8_e4m3fn, entry.second); }});
    }
  }
}

void add_quantization(std::vector<Workload>& all, int64_t rows, int64_t columns) {
  const std::pair<std::string, Block> blocks[] = {{"tensor", per_tensor},  {"token", per_token},
                                                  {"column", per_column},  {"1x128", {1, 128}},
                                                  {"128x128", {128, 128}}, {"mx", {1, 32}}};
  for (const auto& entry : blocks) {
    for (const DType type : {bfloat16, float32}) {
      const std::string suffix = name_of(type) + "/" + entry.first + "/" + std::to_string(rows) +
                                 "x" + std::to_string(columns);
      const DType scale_type = entry.first == "mx" ? float8_e8m0fnu : float32;
      all.push_back({"quantize/" + suffix,
                     [=] { return quantizing(type, {rows, columns}, entry.second, scale_type); }});
      if (type != bfloat16) continue;
      all.push_back({"dequantize/" + suffix,
                     [=] { return dequantizing(type, {rows, columns}, entry.second); }});
    }
  }
}

void add_reductions(std::vector<Workload>& all, int64_t large) {
  const auto add_axis = [&](DType type, int64_t rows, int64_t columns, int axis, NanPolicy nan = {},
                            int64_t padding = 0) {
    if (rows * columns > 2 * large) return;
    all.push_back({"argmax/" + name_of(type) + "/" + std::to_string(rows) + "x" +
                       std::to_string(columns) + "/axis" + std::to_string(axis) +
                       (nan == NanPolicy::ignore ? "/ignore" : "") + (padding > 0 ? "/padded" : ""),
                   [=] { return along_axis(type, rows, columns, axis, nan, padding); }});
  };
  add_axis(float32, 1, 16, 1);
  add_axis(float32, 1, 128256, 1);
  add_axis(bfloat16, 1, 262144, 1);
  add_axis(bfloat16, 32, 151666, 1, {}, 14);
  add_axis(bfloat16, 64, 128256, 1);
  add_axis(float32, 64, 128256, 1, NanPolicy::ignore);
  add_axis(float8_e4m3fn, 1024, 128256, 1);
  for (const int64_t length : {2, 8, 31}) add_axis(float32, large / 64, length, 1);
  add_axis(bfloat16, large / 64, 8, 1);
  for (const DType type : {float32, bfloat16}) add_axis(type, large / 16384, 4096, 0);

  const std::string size = '/' + std::to_string(large);
  for (const testing::Mix& mix : testing::mixes) {
    for (const DType type : {float32, bfloat16}) {
      all.push_back({"segments/" + name_of(type) + "/" + mix.name + size,
                     [=] { return segmented(type, mix, large); }});
    }
    all.push_back({std::string("scaling/") + mix.name + "/" + std::to_string(10 * large),
                   [=] { return segmented(float32, mix, 10 * large); }});
  }
  for (const int64_t features : {4, 64, 512}) {
    all.push_back({"graph/float32/" + std::to_string(features) + size, [=] {
                     return segmented(float32, {"power_law", testing::power_law}, large, features);
                   }});
  }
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

std::vector<Workload> workloads(int64_t large) {
  std::vector<Workload> all;
  for (const int64_t count : {int64_t{16}, large / 256, large}) add_elementwise(all, count);
  add_layouts(all, large);
  add_quantization(all, 1, 16);
  add_quantization(all, 32, 7168);
  add_quantization(all, large / 16384, 4096);
  add_reductions(all, large);
  return all;
}

}  // namespace nan8::benchmarks
