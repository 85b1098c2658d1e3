/// The caller's scales, whose type and layout are known only at run time.
#pragma once

#include "hip/quantize/layout.hpp"
#include "host/plan/quantize/jobs.hpp"

namespace nan8::gpu_backend::quantization {

class ScaleArray {
 public:
  /// The scales from the corner of `part` on.
  constexpr explicit ScaleArray(const ScaledOperands& operands, const Tile& part = {})
      : data_(static_cast<char*>(operands.data[k])),
        kind_(operands.scale_type == DType::float32 ? Kind::float32 : Kind::narrow),
        type_(operands.scale_type),
        lone_scale_(operands.lone_scale),
        row_bytes_(operands.axes.axis[1].stride[k] * operands.scale_bytes()),
        column_bytes_(operands.axes.axis[0].stride[k] * operands.scale_bytes()),
        width_(operands.scale_bytes()) {
    if (data_ == nullptr) {
      kind_ = Kind::number;
    } else if (operands.scale_layout == ScaleLayout::tiles_32x8) {
      const int64_t row = part.first_row, column = part.first_column / operands.block[0];
      kind_ = Kind::tiles_32x8;
      corner_ = uint32_t(row % 32 * 8 + column % 8);
      data_ += rules::offset_32x8(row - row % 32, column - column % 8, row_bytes_);
    } else {
      data_ += bytes_in(part.origin[k]);
    }
  }

  constexpr int64_t bytes_in(int64_t scales) const { return scales * width_; }

  constexpr ScaleArray moved_by(int64_t bytes) const {
    ScaleArray moved = *this;
    moved.data_ += bytes;
    return moved;
  }

  /// `row` and `column` count blocks.
  __device__ uint32_t load(uint32_t row, uint32_t column) const {
    if (kind_ == Kind::float32) return *reinterpret_cast<const uint32_t*>(at(row, column));
    if (scalar_copy(kind_) == Kind::number) return lone_scale_;
    const char* place = narrow_at(row, column);
    return with_scale_type(type_, [&]<class Scale>(Scale) {
      return rules::read_scale<Scale>(*reinterpret_cast<const BitsOf<Scale>*>(place));
    });
  }

  __device__ void store(uint32_t row, uint32_t column, uint32_t scale) const {
    const auto store_as = [&]<class Bits>(Bits, char* place) {
      *reinterpret_cast<Bits*>(place) = rules::stored_scale<Bits>(scale);
    };
    if (kind_ == Kind::float32) return store_as(uint32_t{}, at(row, column));
    char* place = narrow_at(row, column);
    type_ == DType::bfloat16 ? store_as(uint16_t{}, place) : store_as(uint8_t{}, place);
  }

 private:
  static constexpr int k = ScaledOperands::scales;

  /// float32 is tested first and by itself, since a switch costs a GPU a dozen instructions.
  enum class Kind : int32_t { float32, narrow, tiles_32x8, number };

  __device__ char* at(uint32_t row, uint32_t column) const {
    return data_ + row * row_bytes_ + column * column_bytes_;
  }

  __device__ char* narrow_at(uint32_t row, uint32_t column) const {
    if (scalar_copy(kind_) != Kind::tiles_32x8) return at(row, column);
    return data_ + rules::offset_32x8(row + corner_ / 8, column + corner_ % 8, row_bytes_);
  }

  char* data_;
  Kind kind_;
  DType type_;
  uint32_t lone_scale_;
  uint32_t corner_ = 0;  ///< where the part starts among the 32 by 8 scales at `data_`, row by row
  int64_t row_bytes_;
  int64_t column_bytes_;
  int32_t width_;
};

}  // namespace nan8::gpu_backend::quantization
