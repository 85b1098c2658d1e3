#include "python/src/call.hpp"

#include "python/src/arguments.hpp"
#include "python/src/dtypes.hpp"
#include "python/src/numpy_arrays.hpp"
#include "python/src/operations/gpu.hpp"

namespace nan8::python {
namespace {

/// A smaller call keeps the GIL. Giving it up costs little, but getting it back from a busy thread
/// can take milliseconds.
constexpr uint64_t elements_worth_the_gil = 1 << 16;

/// Packed fp4 may always be held as uint8, and with `stores_bits` any type may be as its stand-in.
void check_given(const Operand& out, const Result& result, bool stores_bits) {
  const nan8_dtype dtype = result.dtype;
  const Shape shape = result.shape;
  const bool takes_bits = stores_bits || dtype == NAN8_FLOAT4_E2M1FN_X2;
  const bool holds_bits = takes_bits && out.tensor.dtype == stand_in_for(dtype);
  if (out.tensor.dtype != dtype && !holds_bits) {
    refuse(PyExc_TypeError, "out is %s, but the result is %s", name_of(out.tensor.dtype),
           name_of(dtype));
  }
  if (!result.is_padded && !std::ranges::equal(shape_of(out.tensor), shape)) {
    refuse(PyExc_ValueError, "out has shape %S, but the result has %S",
           as_tuple(shape_of(out.tensor)).ptr(), as_tuple(shape).ptr());
  }
}

/// NumPy's `empty_like` would make a broadcast axis the innermost, which its own functions don't.
bool has_an_order_of_its_own(const nan8_tensor& x) {
  if (is_row_major(x)) return false;
  for (int i = 0; i < x.rank; ++i) {
    if (x.strides[i] == 0 && x.shape[i] > 1) return false;
  }
  return true;
}

/// Field by field, since a wide copy would wait for the narrow stores that have just made it.
nan8_tensor copy_of(const nan8_tensor& x) { return {x.data, x.dtype, x.rank, x.shape, x.strides}; }

class PythonCall final : Adapter {
 public:
  PythonCall(const Operation& operation, const Hooks& hooks, nb::handle out)
      : operation_(operation),
        hooks_(hooks),
        out_(result_count() == 1 || out.is_none() ? nb::borrow(out)
                                                  : split_out(out, result_count())) {}

  void read(PyObject* const* given) {
    for (const Parameter& parameter : operation_.parameters)
      arguments_.add([&] { return read(parameter, *given++); });
    first_result_ = operands_.size();
  }

  /// An input that an output overlaps is copied, as in NumPy, and the call is made again.
  void run() {
    for (;;) {
      try {
        operation_.run(arguments_.begin(), *this);
        placement_.finish();
        return released_.reset();
      } catch (const Overlap& overlap) {
        released_.reset();
        if (!copy_input(overlap.input)) throw;
      }
    }
  }

  nb::object hand_over() const {
    for (const Operand& operand : operands_) {
      if (operand.role == Operand::given_output) operand.commit();
    }
    if (result_count() == 1) return returned(operands_[first_result_]);
    nb::object tuple = checked(PyTuple_New(result_count()));
    for (int k = 0; k < result_count(); ++k)
      PyTuple_SET_ITEM(tuple.ptr(), k, returned(operands_[first_result_ + k]).release().ptr());
    return tuple;
  }

 private:
  Argument read(const Parameter& parameter, PyObject* given) {
    if (given == nullptr || (parameter.is_optional && given == Py_None)) return {};
    if (!parameter.is_array()) return read_argument(parameter, given, axes_);
    const auto role = parameter.kind == Kind::array ? Operand::input : Operand::given_output;
    return copy_of(open(parameter.name, given, role).tensor);
  }

  int result_count() const { return int(operation_.results.size()); }

  nb::handle given_for(int position) const {
    if (result_count() == 1 || out_.is_none()) return out_;
    return PyTuple_GET_ITEM(out_.ptr(), position);
  }

  Operand& open(const char* name, nb::handle array, Operand::Role role) {
    Operand& operand = operands_.add();
    operand.open(name, array, role, placement_);
    return operand;
  }

  nb::object allocate(Shape shape, nan8_dtype dtype) const {
    if (hooks_.empty.is_none()) return numpy::empty(shape, dtype);
    return invoke(hooks_.empty, operands_[0].array, dtype, as_tuple(shape));
  }

  nb::object allocate(const Result& result) const {
    if (result.like >= 0 && has_an_order_of_its_own(operands_[result.like].tensor)) {
      const nb::handle model = operands_[result.like].array;
      if (!hooks_.empty.is_none()) return invoke(hooks_.empty, model, result.dtype);
      if (numpy::is_array(model)) return numpy::empty_like(model, result.dtype);
    }
    return allocate(result.shape, result.dtype);
  }

  nan8_tensor result(const Result& result) override {
    const int place = first_result_ + result.position;
    if (place < operands_.size()) return operands_[place].tensor;  // from the call's first try
    has_scales_ |= result.is_scale;
    if (const nb::handle given = given_for(result.position); !given.is_none()) {
      const Operand& out = open("out", given, Operand::given_output);
      check_given(out, result, hooks_.stores_bits.is(Py_True));
      return out.tensor;
    }
    return copy_of(open("the result", allocate(result), Operand::new_output).tensor);
  }

  void open_scratch(Operand& scratch, int64_t bytes) {
    scratch.open("the workspace", allocate({&bytes, 1}, NAN8_UINT8), Operand::new_output,
                 placement_);
  }

  void* workspace(size_t bytes) override {
    open_scratch(workspace_, int64_t(bytes));
    return workspace_.tensor.data;
  }

  void before_launch() override {
    bool is_long = has_gpu;
    bool has_staged_output = false;
    for (const Operand& operand : operands_) {
      is_long |= size_of(shape_of(operand.tensor)) >= elements_worth_the_gil;
      has_staged_output |= operand.is_staged() && operand.role != Operand::input;
    }
    if (has_staged_output) check_staged_outputs();
    if (is_long) released_.emplace();
  }

  /// The library sees only the copy of a staged output, and not what the original overlaps.
  void check_staged_outputs() const {
    nb::list arrays;
    for (const Operand& operand : operands_) {
      if (operand.role != Operand::input) arrays.append(operand.as_numpy());
    }
    invoke("nan8._overlap", "check_outputs", arrays);
  }

  const char* name_of_result(int position) const override {
    if (given_for(position).is_none()) return nullptr;
    return result_count() == 1 ? "out" : position == 0 ? "out[0]" : "out[1]";
  }

  bool copy_input(std::string_view name) {
    const auto parameter = std::ranges::find(operation_.parameters, name, &Parameter::name);
    Operand* input = std::ranges::find(operands_, name, &Operand::name);
    if (input == operands_.end() || input->role != Operand::input) return false;
    Operand buffer;
    open_scratch(buffer, input->distinct_bytes());
    input->move_to(buffer, context);
    arguments_[parameter - operation_.parameters.begin()] = input->tensor;
    return true;
  }

  /// NumPy's 0-d results are scalars, as its own are, unless scales are among them.
  nb::object returned(const Operand& output) const {
    if (output.role == Operand::given_output) return output.array;
    if (!hooks_.give.is_none()) return invoke(hooks_.give, output.array);
    const bool is_scalar = output.tensor.rank == 0 && !has_scales_ && hooks_.empty.is_none();
    return is_scalar ? numpy::as_scalar(output.array) : output.array;
  }

  const Operation& operation_;
  const Hooks& hooks_;
  nb::object out_;
  Placement placement_{context, hooks_.stream};
  InplaceVector<Argument, Operation::most_parameters> arguments_;
  Extents axes_;
  Operands operands_;  ///< the results are last
  int first_result_ = 0;
  bool has_scales_ = false;
  Operand workspace_;
  std::optional<WithoutGil> released_;  ///< last, so that the GIL is back before the rest goes
};

}  // namespace

nb::object call(const Operation& operation, const Hooks& hooks, nb::handle out,
                PyObject* const* given) {
  PythonCall running(operation, hooks, out);
  return sleeping_at_exit([&] {
    running.read(given);
    running.run();
    return running.hand_over();
  });
}

}  // namespace nan8::python
