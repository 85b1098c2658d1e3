/// The caller's array of scales, whose type is known only at run time.
#pragma once

#include "hip/quantize/layout.hpp"
#include "host/plan/quantize/jobs.hpp"

namespace nan8::gpu_backend::quantization {

class ScaleArray {
 public:
  constexpr ScaleArray(const ScaledOperands& operands, int64_t origin)
      : data_(static_cast<char*>(operands.data[k])),
        type_(operands.scale_type),
        width_(operands.scale_bytes()),
        is_float32_(type_ == DType::float32),
        row_bytes_(operands.axes.axis[1].stride[k] * width_),
        column_bytes_(operands.axes.axis[0].stride[k] * width_) {
    data_ += bytes_in(origin);
  }

  constexpr int64_t bytes_in(int64_t scales) const { return scales * width_; }

  constexpr ScaleArray moved_by(int64_t bytes) const {
    ScaleArray moved = *this;
    moved.data_ += bytes;
    return moved;
  }

  /// `row` and `column` count blocks.
  __device__ uint32_t load(uint32_t row, uint32_t column) const {
    const char* place = at(row, column);
    if (is_float32_) return *reinterpret_cast<const uint32_t*>(place);
    return with_scale_type(type_, [&]<class Scale>(Scale) {
      return rules::read_scale<Scale>(*reinterpret_cast<const BitsOf<Scale>*>(place));
    });
  }

  __device__ void store(uint32_t row, uint32_t column, uint32_t scale) const {
    char* place = at(row, column);
    const auto store_as = [&]<class Bits>(Bits) {
      *reinterpret_cast<Bits*>(place) = rules::stored_scale<Bits>(scale);
    };
    if (is_float32_) return store_as(uint32_t{});
    width_ == 1 ? store_as(uint8_t{}) : store_as(uint16_t{});
  }

 private:
  static constexpr int k = ScaledOperands::scales;

  __device__ char* at(uint32_t row, uint32_t column) const {
    return data_ + row * row_bytes_ + column * column_bytes_;
  }

  char* data_;
  DType type_;
  int32_t width_;
  Flag is_float32_;  ///< tested first, since a switch costs a GPU a dozen instructions
  int64_t row_bytes_;
  int64_t column_bytes_;
};

}  // namespace nan8::gpu_backend::quantization
