/// Measures large blocks. Each is cut into chunks along one axis, a workgroup finds the scale that
/// its chunk needs, and a second kernel keeps the greatest.
///
/// An atomic maximum can't do that: the hardware has none for a bfloat16 or e8m0 scale, and one on
/// the surrounding word would leave the caller's array. So each chunk stores a partial scale, its
/// carry. The first chunk's goes in the array of scales. Each later one's goes in four bytes of the
/// block's own output along the cut axis, which the second pass is about to overwrite anyway.
#include "hip/quantize/amax.hpp"
#include "hip/quantize/measure.hpp"
#include "hip/quantize/policy.hpp"
#include "hip/quantize/rows.hpp"
#include "hip/quantize/scale_array.hpp"
#include "hip/runtime/launch.hpp"

namespace nan8::gpu_backend::quantization {

using enum ScaledOperands::Operand;

/// How blocks are cut, and where their carries are. A chunk is at least four elements long, or four
/// pairs of fp4 codes, so the chunks before it have room for its carry.
struct Chunks {
  int32_t axis;
  int64_t length;
  Divisor count;  ///< in a block that isn't short
  ScaleArray scales;
  uint8_t* output;
  int64_t output_bits;  ///< in an element
  int64_t byte_stride;  ///< along `axis`, to the next element that starts a byte

  __device__ int64_t extent_of(const Tile& block) const {
    return axis == 0 ? block.columns : block.rows;
  }

  __device__ void store(const Offsets& block, int64_t chunk, uint32_t scale) const {
    if (chunk == 0) return scale_of(block).store(0, 0, scale);
    store_strided(carry(block, chunk), byte_stride, 4, Pack<uint8_t, 4>{{scale}});
  }

  __device__ uint32_t load(const Offsets& block, int64_t chunk) const {
    if (chunk == 0) return scale_of(block).load(0, 0);
    return load_strided<4>(carry(block, chunk), byte_stride, 4).words[0];
  }

 private:
  __device__ ScaleArray scale_of(const Offsets& block) const {
    return scales.moved_by(scales.bytes_in(block[ScaledOperands::scales]));
  }

  __device__ uint8_t* carry(const Offsets& block, int64_t chunk) const {
    return output + block[out] * output_bits / 8 + 4 * (chunk - 1) * byte_stride;
  }
};

/// A strip is a block, or else a tile's width of neighbouring blocks of one column.
template <class In>
struct Measure {
  TileLayout layout;  ///< of one tile
  Matrix<const In> in;
  int64_t planes;  ///< how many share a scale
  ScaleChoice choice;
  const uint32_t* amax_limit;
  Chunks chunks;
  TileGrid strips;
};

/// The second pass reads the input again, so the first leaves it in the caches.
template <class In>
using FirstReader = RowReader<In, Access::cached>;

/// Hands `keys` every pack of a rectangle, a tile at a time.
template <int N, class In, class Keys>
__device__ void meet_tiles(TileLayout layout, const Matrix<const In>& from, int64_t columns,
                           int64_t rows, Keys& keys) {
  const int64_t width = layout.across.extent;
  const int64_t height = layout.down.extent;
  for (int64_t top = 0; top < rows; top += height) {
    layout.down.extent = int32_t(min_of(height, rows - top));
    for (int64_t left = 0; left < columns; left += width) {
      layout.across.extent = int32_t(min_of(width, columns - left));
      Matrix<const In> tile = from;
      tile.data += top * from.row_stride + left * from.column_stride;
      const LanePacks<N> packs(layout, 0, 0);
      const FirstReader<In> reader(tile, layout);
      HeldPacks<FirstReader<In>, N>(reader, packs).for_each([&](int, auto pack) {
        keys.meet(pack);
      });
    }
  }
}

template <class In, bool HasColumns>
__global__ __launch_bounds__(tuning::workgroup_size) void measure_kernel(const Measure<In> job,
                                                                         int64_t first_workgroup) {
  using T = Held<In>;
  constexpr int n = pack_of<In, uint8_t>;
  const Chunks& chunks = job.chunks;
  // Blocks are cut only where there are few, so then a workgroup's number is small.
  const auto [few, chunk] = chunks.count.divide(blockIdx.x);
  const int64_t number = chunks.count.value() > 1 ? few : first_workgroup + blockIdx.x;
  const Tile strip = wave::uniform(job.strips[number]);  // its divisions ran on the vector unit
  const int64_t start = chunk * chunks.length;
  const int64_t length = min_of(chunks.length, chunks.extent_of(strip) - start);
  if (length <= 0) return;

  GreatestKeys<T, HasColumns ? Pack<T, n>::word_count : 1> keys(job.choice.spoilers);
  const bool is_across = chunks.axis == 0;
  const int64_t skipped = start * (is_across ? job.in.column_stride : job.in.row_stride);
  for (int64_t plane = 0; plane < job.planes; ++plane) {
    Matrix<const In> from = job.in;
    from.data +=
        skipped + (plane == 0 ? strip.origin[in] : wave::uniform(job.strips[plane].origin[in]));
    meet_tiles<n>(job.layout, from, is_across ? length : strip.columns,
                  is_across ? strip.rows : length, keys);
  }

  ScaleChoice choice = job.choice;
  choice.limit_by(job.amax_limit);
  if constexpr (HasColumns) {
    const ColumnTable<n> table(job.layout);
    table.reduce(keys);
    table.for_each_entry([&](int column) {
      if (column >= strip.columns) return;
      Offsets block = strip.origin;
      for (const int k : {out, scales}) block[k] += column * job.strips.column_stride(k);
      chunks.store(block, chunk, choice.scale_for<T>(table[column]));
    });
  } else {
    const uint32_t key = group_reduce(keys.of_all(), job.layout.lanes_in_group, Greater{});
    if (threadIdx.x == 0) chunks.store(strip.origin, chunk, choice.scale_for<T>(key));
  }
}

/// A group of lanes takes each block's carries.
struct Combine {
  int32_t group_bits;
  int32_t lanes;
  int64_t count;
  Chunks chunks;
  TileGrid blocks;
};

__global__ __launch_bounds__(tuning::largest_workgroup) void combine_kernel(
    const Combine job, int64_t first_workgroup) {
  const Chunks& chunks = job.chunks;
  const int group = 1 << job.group_bits;
  const int64_t number =
      ((first_workgroup + blockIdx.x) * job.lanes + threadIdx.x) >> job.group_bits;
  const Tile block = job.blocks[min_of(number, job.count - 1)];
  const int64_t extent = number < job.count ? chunks.extent_of(block) : 0;
  const int64_t first = threadIdx.x & (group - 1);
  uint32_t scale = 0;
  for (int64_t chunk = first; chunk * chunks.length < extent; chunk += group)
    scale = max_of(scale, chunks.load(block.origin, chunk));
  scale = group_reduce(scale, group, Greater{});
  if (first == 0 && extent > 0) chunks.store(block.origin, 0, scale);
}

/// Cuts the axis on which a block has more tiles, into enough chunks to fill the GPU.
static Chunks choose_chunks(const ScaledOperands& operands, int64_t output_bits,
                            const Policy& policy, int64_t strips) {
  const auto tiles = [&](int axis) { return divide_up(operands.block[axis], policy.tile(axis)); };
  const int axis = tiles(Policy::across) > tiles(Policy::down) ? Policy::across : Policy::down;
  const int64_t wanted = divide_up(tuning::measuring_workgroups, strips);
  const int64_t length = divide_up(tiles(axis), wanted) * policy.tile(axis);
  const int64_t bits_to_next =
      axis == Policy::across ? max_of<int64_t>(output_bits, 8) : output_bits;
  return {axis,
          length,
          Divisor(divide_up(operands.block[axis], length)),
          ScaleArray(operands),
          static_cast<uint8_t*>(operands.data[out]),
          output_bits,
          operands.axes.axis[axis].stride[out] * bits_to_next / 8};
}

static void combine(const nan8_context& context, const ScaledOperands& operands,
                    const Chunks& chunks) {
  const TileGrid blocks(operands.axes, operands.block[0], operands.block[1], operands.block);
  const int64_t count = operands.planes_share_scales() ? 1 : blocks.count();
  const int group_bits =
      bits_for(std::min<int64_t>(chunks.count.value(), tuning::largest_workgroup));
  const int lanes = std::max(1 << group_bits, tuning::smallest_workgroup);
  launch(context, combine_kernel, divide_up(count << group_bits, lanes),
         Combine{group_bits, lanes, count, chunks, blocks}, lanes);
}

void measure_scales(const nan8_context& context, const QuantizeJob& job,
                    const ScaledOperands& operands) {
  const int output_bits = rules::format_of(job.dequantizes ? job.from : job.to).bits;
  with_wide_float_type(job.from, [&]<class In>(In) {
    constexpr int n = pack_of<In, uint8_t>;
    const Policy policy(operands, n, {.measures = 1, .applies = 0}, false);
    const bool has_columns = policy.sharing() == Sharing::each_column;
    const int64_t width = policy.tile(Policy::across);
    const TileGrid strips(operands.axes, has_columns ? width : operands.block[0], operands.block[1],
                          operands.block);
    const int64_t planes = operands.planes_share_scales() ? strips.count() : 1;
    const int64_t count = strips.count() / planes;
    const Measure<In> measure{
        policy.layout(width, policy.tile(Policy::down), has_wide_rows<In>(operands, in, n)),
        matrix_of<const In>(operands, in),
        planes,
        {job.choose_scale, spoilers_of(job)},
        job.amax_limit,
        choose_chunks(operands, output_bits, policy, count),
        strips};
    launch(context, has_columns ? measure_kernel<In, true> : measure_kernel<In, false>,
           count * measure.chunks.count.value(), measure, measure.layout.lanes);
    if (measure.chunks.count.value() > 1) combine(context, operands, measure.chunks);
  });
}

}  // namespace nan8::gpu_backend::quantization
