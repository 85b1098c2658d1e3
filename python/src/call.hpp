/// One call into the C ABI: it gathers the inputs, asks for the results' types and shapes, finds
/// memory for them, and runs.
#pragma once

#include "python/src/operand.hpp"

namespace nan8::python {

/// The Python functions through which an array library takes part in a call. Any may be None.
struct Hooks {
  /// `empty(like, nan8_dtype, shape, strides)` allocates beside the array `like`. Without the last
  /// two, the result has the shape of `like` and may have its order. None means NumPy.
  nb::handle empty;
  /// `give(array)` is returned in place of each new result.
  nb::handle give;
  /// `mark_written(out)` is called for each output that the caller gave.
  nb::handle mark_written;
};

/// What an operation knows about one of its results, besides what nan8_describe gives.
struct Output {
  const char* name;         ///< as in nan8.h
  nb::handle given;         ///< the caller's array for it, or None
  const nan8_tensor* like;  ///< an input whose order in memory a new array should have, or null
};

class Call {
 public:
  /// `room` has an Operand for each array parameter and each result. Without `hooks` the call is a
  /// dry run: it takes outlines in place of arrays, and only describes its results.
  Call(const Hooks* hooks, std::span<Operand> room) : hooks_(hooks), operands_(room) {}

  /// Inputs are given in nan8_describe's order, with `skip_input` for one that is absent.
  const nan8_tensor* input(const char* name, nb::handle array);
  void skip_input();

  /// An input of scales, in which uint8 means e8m0.
  const nan8_tensor* scale_input(const char* name, nb::handle array);

  /// Tells messages what the caller knows the `dtype` of nan8_describe_options as.
  void name_dtype(const char* name) { dtype_name_ = name; }

  /// Makes results of type e8m0 uint8 arrays.
  void store_e8m0_as_uint8() { stores_e8m0_as_uint8_ = true; }

  /// NumPy's 0-d results stay arrays. Otherwise they are scalars, as NumPy's own are.
  void keep_0d_arrays() { gives_scalars_ = false; }

  /// Checks or allocates the next result.
  const nan8_tensor* output(const Output& output, const nan8_result& result);

  /// Fills `results` and returns how many there are.
  int32_t describe(nan8_operation operation, const nan8_describe_options& options,
                   nan8_result* results) const;

  void reserve_workspace(int64_t segments);

  /// After `reserve_workspace`: a device word for `bad_offsets`, for which `run` will then wait.
  /// It is null on the CPU, which checks first, and during graph capture, where nothing may wait.
  int32_t* watch_offsets();

  /// Calls a function of nan8.h. An input that an output overlaps is copied first, as in NumPy.
  template <class Function, class... Arguments>
  void run(Function function, const Arguments&... arguments) {
    if (is_dry()) return;
    check_staged_outputs();
    for (;;) {
      nan8_status status = NAN8_OK;
      {
        std::optional<WithoutGil> released;
        if (is_long()) released.emplace();
        status = function(&placement_.context, arguments...);
        if (is_gpu_module && status == NAN8_OK) finish_on_device();
      }
      if (status == NAN8_OK) return;
      recover_or_raise(status);
    }
  }

  /// The result, or a tuple of them. A dry run gives a list of their descriptions.
  nb::object results() const;

  static constexpr int most_inputs = 8;

 private:
  bool is_dry() const { return hooks_ == nullptr; }
  std::span<Operand> inputs() const { return operands_.first(input_count_); }
  std::span<Operand> outputs() const { return operands_.subspan(input_count_, output_count_); }
  const Operand* model_for(const Output& output, Shape shape) const;
  nb::object allocate(Shape shape, nan8_dtype dtype) const;
  void open_scratch(Operand& scratch, int64_t bytes);
  void check_staged_outputs() const;
  bool is_long() const;
  void finish_on_device() const;
  void recover_or_raise(nan8_status status);
  nb::dict callers_names() const;
  nb::object hand_over(const Operand& output) const;

  const Hooks* hooks_;
  std::span<Operand> operands_;
  int input_count_ = 0;
  int output_count_ = 0;
  Placement placement_;
  Operand workspace_;
  nb::object descriptions_;
  const char* dtype_name_ = "dtype";
  int32_t* bad_offsets_ = nullptr;
  bool stores_e8m0_as_uint8_ = false;
  bool gives_scalars_ = true;
};

}  // namespace nan8::python
