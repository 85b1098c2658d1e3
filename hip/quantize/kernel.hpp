/// The one kernel that applies scales. Each lane loads its packs, holds them in registers while it
/// measures or reads their scales, and stores the results. So the input is read once.
///
/// Three parts are chosen at compile time. Each has a fast path, for wide packs of usual values,
/// and a general form. A lane whose fast path doesn't apply does its packs again with the latter.
///
///   Reader   load(place), load_any(place, size)
///   Encoder  fast_path(pack, ...), exactly(pack, ...), and what else encoder.hpp lists
///   Writer   store(place, pack), store_any(place, size, pack), and at last finish()
///
/// A reader or writer with `needs_wide_rows` takes its fast path only if has_wide_rows holds for
/// its array. Everything else, the fp8 format and the scales' type included, is data.
#pragma once

#include "hip/quantize/extras.hpp"
#include "hip/quantize/policy.hpp"
#include "hip/quantize/rows.hpp"
#include "hip/quantize/scales.hpp"
#include "hip/runtime/launch.hpp"

namespace nan8::gpu_backend::quantization {

/// A kernel's argument. What the first load needs comes first, in as few cache lines as can be.
/// A plane is the matrix at one position of the axes beyond the first two.
template <class In, class Encoder, class Out>
struct Launch {
  TileLayout layout;
  Matrix<const In> in;
  Flag has_planes;
  struct Arithmetic {
    Flag measures;
    Flag non_temporal;  ///< the hint for stores
    Flag has_extras;
    rules::ChooseScale choose_scale;
    Encoder encoder;
  } arithmetic;
  Matrix<Out> out;
  ScaleArray scales;
  int64_t first_position;
  int64_t first_plane;
  Axes axes;
  Extras extras;
};

/// On CDNA, eight waves on a SIMD leave each 64 registers, and let two of the largest workgroups
/// share a compute unit. That is too few for a wider input, for several scales to divide by, for a
/// transposed output, for an encoder that isn't lean, and for a chip that has to round in software.
template <class In, Sharing How, class Encoder, class Writer>
inline constexpr int resident_waves =
    Encoder::is_lean && wave::size == 64 &&
            device::instructions::family != device::instructions::Family::none &&
            sizeof(In) <= (How == Sharing::all && Writer::needs_wide_rows ? 2 : 1)
        ? 8
        : 1;

/// The grid's x and y count tiles across and down, and its z counts planes.
template <class Reader, Sharing How, class Encoder, class Writer>
__global__ __launch_bounds__(
    tuning::largest_workgroup,
    (resident_waves<typename Reader::In, How, Encoder,
                    Writer>)) void scaling_kernel(const Launch<typename Reader::In, Encoder,
                                                               typename Writer::Out>
                                                      launch) {
  constexpr int n = pack_of<typename Reader::In, typename Writer::Out>;
  auto in = launch.in;
  auto out = launch.out;
  int64_t scale_bytes = 0;
  int64_t position = launch.first_position;
  const TileLayout layout = scalar_copy(launch.layout);
  if (launch.has_planes) [[unlikely]] {
    const Offsets plane = launch.axes.offsets(launch.first_plane + blockIdx.z, 2);
    in.move_by(plane[ScaledOperands::in]);
    out.move_by(plane[ScaledOperands::out]);
    position += plane[ScaledOperands::position];
    scale_bytes = launch.scales.bytes_in(plane[ScaledOperands::scales]);
  }
  const LanePacks<n> packs(layout, blockIdx.x, blockIdx.y);
  const Reader reader(in, layout);
  HeldPacks<Reader, n> held(reader, packs);

  auto [measures, non_temporal, has_extras, choose_scale, encoder] = scalar_copy(launch.arithmetic);
  encoder.start_at(position, launch.axes);
  Scales<How, Encoder, n> scales(launch.scales.moved_by(scale_bytes), packs);
  if constexpr (Encoder::can_measure) {
    ScaleChoice choice = encoder.scale_choice(choose_scale);
    if (has_extras) [[unlikely]] {
      launch.extras.padding.write(scale_bytes, layout.lanes);
      choice.limit_by(launch.extras.amax_limit);
      launch.extras.raise_amax(held);
    }
    measures ? scales.measure(held, choice) : scales.read();
  } else {
    scales.read();
  }
  scales.prepare(encoder);
  const auto factors_in = [&](int i) {
    return [&scales, i](int e) { return scales.factor(i, e); };
  };

#pragma unroll
  for (auto& pack : held.wide) settle(pack);
  const Writer writer(out, layout, non_temporal);
  packs.for_each_wide([&](int i, Place place) {
    writer.store(place, encoder.fast_path(held.wide[i], factors_in(i), place));
  });
  const bool was_usual = encoder.was_usual();
  if (packs.are_narrow() || !was_usual) [[unlikely]] {
    packs.for_each([&](int i, Place place) {
      const auto results = encoder.exactly(held.reload(place), factors_in(i), place);
      packs.are_narrow() ? writer.store_any(place, packs.size(), results)
                         : writer.store(place, results);
    });
  }
  writer.finish();
  if (Encoder::can_measure && measures) scales.write();
}

/// Calls `f(tile, first_plane, grid)` for each launch, where `tile` is its part of a plane. Only a
/// call of billions of elements, or of over 65535 tiles down or planes, needs more than one.
template <class F>
void for_each_launch(const ScaledOperands& operands, const Policy& policy, F f) {
  const int64_t columns = policy.reach(Policy::across, tuning::tiles_in_launch);
  const int64_t room = tuning::tiles_in_launch / policy.tiles_for(Policy::across, columns);
  const int64_t height =
      max_grid_height - (operands.has_padding() ? ScalePadding::most_tiles_down : 0);
  const int64_t rows = policy.reach(Policy::down, std::min(room, height));
  const int64_t depth = std::min(room / policy.tiles_for(Policy::down, rows), max_grid_height);
  Axes plane = operands.axes;
  plane.rank = 2;
  const int64_t planes = operands.axes.size() / plane.size();
  const TileGrid parts(plane, columns, rows, operands.block);
  for (int64_t i = 0; i < parts.count(); ++i) {
    const Tile part = parts[i];
    for (int64_t first = 0; first < planes; first += depth) {
      f(part, first,
        dim3(uint32_t(policy.tiles_for(Policy::across, part.columns)),
             uint32_t(policy.tiles_for(Policy::down, part.rows)),
             uint32_t(std::min(depth, planes - first))));
    }
  }
}

/// Runs the kernel over a whole call. With `choose_scale` it measures, and else it reads the
/// scales.
template <class Reader, class Writer, class Encoder>
void apply_scales(const nan8_context& context, const ScaledOperands& operands, const Policy& policy,
                  const Encoder& encoder, const rules::ChooseScale* choose_scale = nullptr,
                  const Extras& extras = {}) {
  using enum ScaledOperands::Operand;
  using In = typename Reader::In;
  using Out = typename Writer::Out;
  constexpr int n = pack_of<In, Out>;
  auto kernel = scaling_kernel<Reader, Sharing::all, Encoder, Writer>;
  if constexpr (Encoder::takes_columns) {
    if (policy.sharing() == Sharing::each_column)
      kernel = scaling_kernel<Reader, Sharing::each_column, Encoder, Writer>;
  }
  if constexpr (Reader::needs_wide_rows && Writer::needs_wide_rows) {
    if (policy.sharing() == Sharing::each_pack)
      kernel = scaling_kernel<Reader, Sharing::each_pack, Encoder, Writer>;
  }

  const Axes& axes = operands.axes;
  const bool is_wide = (!Reader::needs_wide_rows || has_wide_rows<In>(operands, in, n)) &&
                       (!Writer::needs_wide_rows || has_wide_rows<Out>(operands, out, n));
  for_each_launch(operands, policy, [&](const Tile& part, int64_t first_plane, dim3 grid) {
    const TileLayout layout = policy.layout(part.columns, part.rows, is_wide);
    Extras own_extras = extras;
    grid = own_extras.padding.add_to(grid, layout.lanes, part);
    const Launch<In, Encoder, Out> launch{
        .layout = layout,
        .in = matrix_of<const In>(operands, in, part),
        .has_planes = axes.rank > 2,
        .arithmetic = {.measures = choose_scale != nullptr,
                       .non_temporal = axes.size() * int64_t{sizeof(Out)} / codes_in<Out> >
                                       tuning::cached_output_bytes,
                       .has_extras = own_extras.has_any(),
                       .choose_scale =
                           choose_scale != nullptr ? *choose_scale : rules::ChooseScale{},
                       .encoder = encoder},
        .out = matrix_of<Out>(operands, out, part),
        .scales = ScaleArray(operands, part),
        .first_position = part.origin[position],
        .first_plane = first_plane,
        .axes = axes,
        .extras = own_extras};
    launch_grid(context, kernel, grid, layout.lanes, launch);
  });
}

}  // namespace nan8::gpu_backend::quantization
