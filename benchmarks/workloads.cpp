#include "benchmarks/workloads.hpp"

#include <cmath>

#include "nan8/rules/format.hpp"

namespace nan8::benchmarks {
namespace {

using enum DType;

std::string name_of(DType type) { return rules::format_of(type).name; }
std::string name_of(int64_t rows, int64_t columns) {
  return std::to_string(rows) + "x" + std::to_string(columns);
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
  const std::pair<DType, DType> stochastic_casts[] = {
      {float32, bfloat16}, {float32, float8_e4m3fn}, {bfloat16, float8_e4m3fn}};
  for (const auto& types : stochastic_casts) {
    all.push_back({"stochastic/" + name_of(types.first) + "/" + name_of(types.second) + size,
                   [=] { return casting(types.first, types.second, flat, {.seed = Seed{1}}); }});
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
  const std::pair<std::string, Recipe> recipes[] = {
      {"tensor", {per_tensor}},
      {"token", {per_token}},
      {"column", {per_column}},
      {"1x128", {{1, 128}}},
      {"128x128", {{128, 128}}},
      {"mx", {{1, 32}, float8_e8m0fnu}},
      {"mxfp4", {{1, 32}, float8_e8m0fnu, float4_e2m1fn_x2}}};
  const Dims shape{rows, columns};
  for (const auto& entry : recipes) {
    const std::string suffix = "/" + entry.first + "/" + name_of(rows, columns);
    const Recipe recipe = entry.second;
    for (const DType type : {bfloat16, float32}) {
      all.push_back(
          {"quantize/" + name_of(type) + suffix, [=] { return quantizing(type, shape, recipe); }});
    }
    all.push_back(
        {"dequantize/bfloat16" + suffix, [=] { return dequantizing(bfloat16, shape, recipe); }});
    if (entry.first != "1x128" && entry.first != "mxfp4") continue;
    all.push_back({"fake_quantize/bfloat16" + suffix,
                   [=] { return fake_quantizing(bfloat16, shape, recipe); }});
    all.push_back({"stochastic_quantize/bfloat16" + suffix,
                   [=] { return quantizing(bfloat16, shape, recipe, {.seed = Seed{1}}); }});
  }
}

/// A router's experts, a vocabulary, and the positions that a sparse attention chooses among.
void add_selection(std::vector<Workload>& all, int64_t large) {
  const auto add = [&](DType type, int64_t rows, int64_t columns, int64_t k) {
    if (rows * columns > 2 * large) return;
    all.push_back({"topk/" + name_of(type) + "/" + name_of(rows, columns) + "/" + std::to_string(k),
                   [=] { return selecting(type, rows, columns, k); }});
  };
  for (const int64_t rows : {1, 32, 4096}) add(float32, rows, 256, 8);
  for (const int64_t rows : {1, 32}) add(bfloat16, rows, 128256, 50);
  for (const int64_t rows : {1, 64}) add(float32, rows, 65536, 2048);
  add(float32, 4, 1 << 20, 4096);
}

void add_reductions(std::vector<Workload>& all, int64_t large) {
  const auto add_axis = [&](DType type, int64_t rows, int64_t columns, int axis, NanPolicy nan = {},
                            int64_t padding = 0) {
    if (rows * columns > 2 * large) return;
    all.push_back({"argmax/" + name_of(type) + "/" + name_of(rows, columns) + "/axis" +
                       std::to_string(axis) + (nan == NanPolicy::ignore ? "/ignore" : "") +
                       (padding > 0 ? "/padded" : ""),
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

std::vector<Workload> workloads(int64_t large) {
  std::vector<Workload> all;
  // A run that is cut short should have timed what models call the most.
  add_quantization(all, 32, 7168);
  add_quantization(all, large / 16384, 4096);
  add_selection(all, large);
  add_elementwise(all, large);
  add_reductions(all, large);
  add_layouts(all, large);
  for (const int64_t count : {large / 256, int64_t{16}}) add_elementwise(all, count);
  add_quantization(all, 1, 7168);
  add_quantization(all, 1, 16);
  return all;
}

}  // namespace nan8::benchmarks
