/// The backward pass of gathered segments, on the CPU. With PyTorch's own operations it takes four
/// passes, and the scatter among them runs on one thread.
///
/// For each segment s and feature f, `grad[s, f]` is added to `sums[rows[indices[s, f]], f]`. A
/// position that is out of range, such as an empty segment's -1, adds nothing.
#include <bit>

#include "nan8/view.hpp"
#include "python/src/torch/tensors.hpp"

namespace nan8::pytorch {
namespace {

constexpr int64_t floats_in_a_line = 16;
constexpr int64_t floats_ahead = 64;  // no hardware can foresee which sums come next
constexpr int64_t elements_worth_a_thread = 1 << 15;

struct Sums {
  const float* grad;
  const int32_t* indices;
  const int64_t* rows;
  float* sums;
  int64_t segments, features, positions, count;
};

/// Threads share out the features, in whole cache lines. So none needs an atomic, and each sum has
/// the same order on any number of them.
void add_lines(int64_t first_line, int64_t end_line, void* context) {
  const Sums job = *static_cast<const Sums*>(context);
  const int64_t begin = first_line * floats_in_a_line;
  const int64_t end = std::min(end_line * floats_in_a_line, job.features);
  for (int64_t row = 0; row < job.count; ++row)
    std::fill_n(job.sums + row * job.features + begin, end - begin, 0.0F);
  const auto row_at = [&](int64_t position) -> float* {
    if (position < 0 || position >= job.positions) return nullptr;
    const int64_t row = job.rows[position];
    return row >= 0 && row < job.count ? job.sums + row * job.features : nullptr;
  };
  const int64_t ahead = 1 + floats_ahead / (end - begin);
  for (int64_t segment = 0; segment < job.segments; ++segment) {
    const int32_t* indices = job.indices + segment * job.features;
    const int32_t* later = job.indices + std::min(segment + ahead, job.segments - 1) * job.features;
    const float* grad = job.grad + segment * job.features;
    for (int64_t feature = begin; feature < end; ++feature) {
      if (float* row = row_at(later[feature])) __builtin_prefetch(row + feature);
      if (float* row = row_at(indices[feature])) row[feature] += grad[feature];
    }
  }
}

nan8_tensor dense(const char* name, Tensor& tensor, nan8_dtype dtype, int rank) {
  const nan8_tensor x = view_to_read(name, tensor);
  if (x.dtype != dtype || x.rank != rank || !ask<bool>(aoti_torch_is_contiguous, tensor.get()))
    throw Error(NAN8_BAD_VALUE, std::string(name) + " has the wrong dtype, rank or strides");
  return x;
}

void add_to_rows(StableIValue* stack, uint64_t /*arguments*/, uint64_t /*results*/) {
  const auto take = [&](int i) { return Tensor(std::bit_cast<AtenTensorHandle>(stack[i])); };
  Tensor taken[] = {take(0), take(1), take(2)};
  const nan8_tensor grad = dense("grad", taken[0], NAN8_FLOAT32, 2);
  const nan8_tensor indices = dense("indices", taken[1], NAN8_INT32, 2);
  const nan8_tensor rows = dense("rows", taken[2], NAN8_INT64, 1);
  if (!std::ranges::equal(binding::shape_of(grad), binding::shape_of(indices)))
    throw Error(NAN8_BAD_VALUE, "grad and indices should have one shape");

  const int64_t shape[] = {int64_t(stack[3]), grad.shape[1]};
  Tensor sums = allocate(shape, NAN8_FLOAT32, device_of(taken[0]));
  Sums job{.grad = static_cast<const float*>(grad.data),
           .indices = static_cast<const int32_t*>(indices.data),
           .rows = static_cast<const int64_t*>(rows.data),
           .sums = static_cast<float*>(view_to_write("sums", sums).data),
           .segments = grad.shape[0],
           .features = grad.shape[1],
           .positions = rows.shape[0],
           .count = shape[0]};
  const int64_t lines = (job.features + floats_in_a_line - 1) / floats_in_a_line;
  const int64_t least_lines = elements_worth_a_thread / floats_in_a_line / (job.segments + 1);
  check(torch_parallel_for(0, lines, least_lines, add_lines, &job));
  stack[0] = std::bit_cast<StableIValue>(sums.release());
}

[[gnu::constructor]] void register_add_to_rows() {
  check(aoti_torch_library_def(
      new_schemas(),
      "add_to_rows(Tensor grad, Tensor indices, Tensor rows, SymInt count) -> Tensor"));
  check(torch_library_impl(new_kernels("CPU"), "add_to_rows", add_to_rows, abi_version));
}

}  // namespace
}  // namespace nan8::pytorch
