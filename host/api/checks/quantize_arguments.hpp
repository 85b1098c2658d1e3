/// The arguments of quantization that may take more than one form, or be absent.
#pragma once

#include <initializer_list>
#include <optional>

#include "host/api/checks/quantize.hpp"
#include "host/api/checks/scalar_operand.hpp"
#include "host/plan/quantize/jobs.hpp"

namespace nan8 {

/// A call's scales: an array that it writes, one that it is given, or a number. A number is checked
/// as a float32 array in host memory, and then travels in the job.
class Scales {
 public:
  static Scales written(const nan8_tensor* scale) { return Scales(Tensor::output("scale", scale)); }
  explicit Scales(const nan8_tensor* given) : tensor("scale", given) {}
  explicit Scales(const nan8_scalar* given)
      : number(uint32_t(read_scalar("scale", given, rules::format_of(DType::float32)))),
        tensor(in_host_memory(*number)) {}
  Scales(const Scales&) = delete;

  bool are_given() const { return !tensor.is_output; }

  /// Whether the values can be checked without waiting for a device.
  bool are_readable(const nan8_context& context) const {
    return number || context.backend == NAN8_BACKEND_CPU;
  }

  void put_number_in(ScaledOperands& operands) const {
    if (!number) return;
    operands.data[ScaledOperands::scales] = nullptr;
    operands.lone_scale = *number;
  }

  std::optional<uint32_t> number;
  const Tensor tensor;

 private:
  explicit Scales(const Tensor& written) : tensor(written) {}

  static Tensor in_host_memory(uint32_t& bits) {
    const nan8_tensor view{&bits, NAN8_FLOAT32, 0, nullptr, nullptr};
    return {"scale", &view};
  }
};

/// An optional argument that holds one float32.
class OneFloat {
 public:
  enum class Use : uint8_t { read, written };

  OneFloat(const char* name, const nan8_tensor* given, Use use) {
    if (given == nullptr) return;
    check_one_float32(tensor_.emplace(name, given));
    tensor_->is_output = use == Use::written;
  }

  const Tensor* get() const { return tensor_ ? &*tensor_ : nullptr; }
  void* data() const { return tensor_ ? tensor_->data : nullptr; }

 private:
  std::optional<Tensor> tensor_;
};

/// Refuses an output that shares a byte with another of the tensors. Absent ones are null.
inline void check_outputs_apart(std::initializer_list<const Tensor*> tensors) {
  for (const auto* a = tensors.begin(); a != tensors.end(); ++a) {
    for (const auto* b = tensors.begin(); *a != nullptr && b != a; ++b) {
      if (*b == nullptr) continue;
      if ((*a)->is_output) {
        check_disjoint(**a, **b);
      } else if ((*b)->is_output) {
        check_disjoint(**b, **a);
      }
    }
  }
}

}  // namespace nan8
