#include "python/src/call.hpp"

#include <sys/mman.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "python/src/dtypes.hpp"
#include "python/src/numpy_arrays.hpp"

namespace nan8::python {
namespace {

/// A smaller call keeps the GIL. Giving it up costs little, but getting it back from a busy thread
/// can take milliseconds.
constexpr uint64_t elements_worth_the_gil = 1 << 16;

/// Without huge pages, faulting in a large new tensor takes longer than the call. NumPy asks for
/// them itself, but PyTorch doesn't.
void ask_for_huge_pages(const nan8_tensor& dense) {
  constexpr uint64_t page = 2 << 20;
  const uint64_t bytes = size_of(shape_of(dense)) * bytes_of(dense.dtype);
  const uint64_t skip = -reinterpret_cast<uintptr_t>(dense.data) % page;
  if (bytes >= 2 * page)
    madvise(static_cast<char*>(dense.data) + skip, (bytes - skip) / page * page, MADV_HUGEPAGE);
}

/// Each axis as `(inputs, axis, divisor, addend)`; see nan8_extent_origin.
nb::list origins_of(const nan8_result& result) {
  nb::list origins;
  for (const nan8_extent_origin& origin : std::span(result.origins, result.rank))
    origins.append(nb::make_tuple(origin.inputs, origin.axis, origin.divisor, origin.addend));
  return origins;
}

void check_given(const Operand& out, nan8_dtype dtype, Shape shape) {
  if (out.tensor.dtype != dtype) {
    refuse(PyExc_TypeError, "out is %s, but the result is %s", name_of(out.tensor.dtype),
           name_of(dtype));
  }
  if (!std::ranges::equal(shape_of(out.tensor), shape)) {
    refuse(PyExc_ValueError, "out has shape %S, but the result has %S",
           as_tuple(shape_of(out.tensor)).ptr(), as_tuple(shape).ptr());
  }
}

}  // namespace

const nan8_tensor* Call::input(const char* name, nb::handle array) {
  Operand& operand = operands_[input_count_++];
  if (is_dry()) {
    operand.open_outline(name, array);
  } else {
    operand.open(name, array, Operand::input, placement_);
  }
  return &operand.tensor;
}

void Call::skip_input() {
  Operand& absent = operands_[input_count_++];
  absent.name = nullptr;
  absent.tensor = {};
}

const nan8_tensor* Call::scale_input(const char* name, nb::handle array) {
  const nan8_tensor* scale = input(name, array);
  if (scale->dtype == NAN8_UINT8) {
    inputs().back().tensor.dtype = NAN8_FLOAT8_E8M0FNU;
    store_e8m0_as_uint8();
  }
  return scale;
}

int32_t Call::describe(nan8_operation operation, const nan8_describe_options& options,
                       nan8_result* results) const {
  const nan8_tensor* tensors[most_inputs];
  for (int i = 0; i < input_count_; ++i)
    tensors[i] = operands_[i].name != nullptr ? &operands_[i].tensor : nullptr;
  int32_t count = 0;
  const nan8_status status =
      nan8_describe(operation, tensors, input_count_, &options, results, &count);
  if (status != NAN8_OK) raise_failure(status, callers_names());
  return count;
}

/// The input that `output` is to be laid out like, unless broadcasting made their shapes differ.
const Operand* Call::model_for(const Output& output, Shape shape) const {
  const auto fits = [](int64_t its, int64_t extent) {
    return its == extent || its == NAN8_UNKNOWN_EXTENT;
  };
  if (output.like == nullptr || !std::ranges::equal(shape_of(*output.like), shape, fits))
    return nullptr;
  const Operand* model = operands_.data();
  while (&model->tensor != output.like) ++model;
  return model;
}

nb::object Call::allocate(Shape shape, nan8_dtype dtype) const {
  if (hooks_->empty.is_none()) return numpy::empty(shape, dtype);
  const Extents strides = row_major_strides(shape);
  return invoke(hooks_->empty, operands_[0].array, dtype, as_tuple(shape),
                as_tuple({strides.data(), shape.size()}));
}

const nan8_tensor* Call::output(const Output& output, const nan8_result& result) {
  const Shape shape(result.shape, result.rank);
  const bool is_disguised = stores_e8m0_as_uint8_ && result.dtype == NAN8_FLOAT8_E8M0FNU;
  const nan8_dtype dtype = is_disguised ? nan8_dtype{NAN8_UINT8} : result.dtype;
  if (is_dry()) {
    const Operand* model = model_for(output, shape);
    if (!descriptions_) descriptions_ = nb::list();
    nb::borrow<nb::list>(descriptions_)
        .append(nb::make_tuple(dtype, origins_of(result),
                               model != nullptr ? nb::cast(model - operands_.data()) : nb::none()));
    return nullptr;
  }

  Operand& operand = operands_[input_count_ + output_count_++];
  if (output.given.is_none()) {
    const bool has_own_order = output.like != nullptr && !is_row_major(*output.like);
    const Operand* model = has_own_order ? model_for(output, shape) : nullptr;
    nb::object array;
    if (model != nullptr && !hooks_->empty.is_none()) {
      array = invoke(hooks_->empty, model->array, dtype);
    } else if (model != nullptr && numpy::is_array(model->array)) {
      array = numpy::empty_like(model->array, dtype);
    } else {
      array = allocate(shape, dtype);
    }
    operand.open("the result", array, Operand::new_output, placement_);
    if (!is_gpu_module && !hooks_->empty.is_none()) ask_for_huge_pages(operand.tensor);
  } else {
    operand.open("out", output.given, Operand::given_output, placement_);
    check_given(operand, dtype, shape);
  }
  operand.name = output.name;
  if (is_disguised) operand.tensor.dtype = result.dtype;
  return &operand.tensor;
}

void Call::open_scratch(Operand& scratch, int64_t bytes) {
  scratch.open("the workspace", allocate({&bytes, 1}, NAN8_UINT8), Operand::new_output, placement_);
}

// The word for bad offsets lies right after the workspace, so that one allocation serves both.
void Call::reserve_workspace(int64_t segments) {
  if (!is_gpu_module || is_dry()) return;
  nan8_context& context = placement_.context;
  check(nan8_workspace_size(&context, &operands_[0].tensor, segments, &context.workspace_size));
  context.workspace_size += -context.workspace_size % sizeof(*bad_offsets_);
  open_scratch(workspace_, int64_t(context.workspace_size + sizeof(*bad_offsets_)));
  context.workspace = workspace_.tensor.data;
}

int32_t* Call::watch_offsets() {
  if constexpr (is_gpu_module) {
    const nan8_context& context = placement_.context;
    if (is_dry() || gpu::is_capturing(context.stream)) return nullptr;
    bad_offsets_ =
        reinterpret_cast<int32_t*>(static_cast<char*>(context.workspace) + context.workspace_size);
    gpu::clear(bad_offsets_, context.stream);
  }
  return bad_offsets_;
}

/// The library sees only the copy of a staged output, so it can't tell what the original overlaps.
void Call::check_staged_outputs() const {
  if (std::ranges::none_of(outputs(), &Operand::is_staged)) return;
  nb::list arrays;
  for (const Operand& output : outputs()) arrays.append(output.as_numpy());
  invoke("nan8._overlap", "check_outputs", arrays);
}

bool Call::is_long() const {
  if (is_gpu_module) return true;
  for (const Operand& operand : operands_) {
    if (size_of(shape_of(operand.tensor)) >= elements_worth_the_gil) return true;
  }
  return false;
}

void Call::finish_on_device() const {
  if constexpr (is_gpu_module) {
    if (bad_offsets_ != nullptr && gpu::read(bad_offsets_, placement_.context.stream) != 0) {
      throw std::invalid_argument("offsets must not decrease, and must lie in [0, " +
                                  std::to_string(operands_[0].tensor.shape[0]) + "]");
    }
  }
  placement_.finish();
}

void Call::recover_or_raise(nan8_status status) {
  const char* overlapped = nan8_last_overlapping_input();
  for (Operand& input : inputs()) {
    if (overlapped == nullptr || input.name == nullptr) continue;
    if (std::string_view(input.name) != overlapped) continue;
    Operand buffer;
    open_scratch(buffer, input.distinct_bytes());
    return input.move_to(buffer, placement_.context);
  }
  raise_failure(status, callers_names());
}

nb::dict Call::callers_names() const {
  nb::dict names;
  names["options->dtype"] = dtype_name_;
  for (int k = 0; k < output_count_; ++k) {
    if (outputs()[k].role != Operand::given_output) continue;
    names[outputs()[k].name] = output_count_ == 1 ? nb::str("out") : nb::str("out[{}]").format(k);
  }
  return names;
}

nb::object Call::hand_over(const Operand& output) const {
  if (output.role == Operand::given_output) {
    output.commit();
    if (!hooks_->mark_written.is_none()) invoke(hooks_->mark_written, output.array);
    return output.array;
  }
  if (!hooks_->give.is_none()) return invoke(hooks_->give, output.array);
  const bool is_scalar = gives_scalars_ && output.tensor.rank == 0 && hooks_->empty.is_none();
  return is_scalar ? numpy::as_scalar(output.array) : output.array;
}

nb::object Call::results() const {
  if (is_dry()) return descriptions_;
  if (output_count_ == 1) return hand_over(outputs()[0]);
  nb::object tuple = checked(PyTuple_New(output_count_));
  for (int k = 0; k < output_count_; ++k)
    PyTuple_SET_ITEM(tuple.ptr(), k, hand_over(outputs()[k]).release().ptr());
  return tuple;
}

}  // namespace nan8::python
