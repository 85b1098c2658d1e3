/// One call into the C ABI: its arrays, and where it runs.
#pragma once

#include <atomic>
#include <optional>

#include "python/src/gpu.hpp"
#include "python/src/numpy_arrays.hpp"
#include "python/src/shapes.hpp"

namespace nan8::python {

/// 0 means OpenMP's setting.
inline std::atomic<int32_t> thread_limit = 0;

class Call {
 public:
  /// It runs on `x`'s device, and on its library's current stream if DLPack names that. Otherwise
  /// it runs on the default stream, and waits. `empty` is as in Functions.
  Call(nb::handle empty, const char* name, nb::handle x);
  Call(const Call&) = delete;
  ~Call();

  const nan8_tensor* x() const { return &operands_[0].tensor; }
  const nan8_tensor* input(const char* name, nb::handle array) { return add(name, array, false); }

  /// Checks `out`, or allocates a result if it is None.
  const nan8_tensor* output(nb::handle out, const Shape& shape, nan8_dtype dtype);

  /// The same, in the shape and order of one of the inputs.
  const nan8_tensor* output_like(const nan8_tensor* like, nb::handle out, nan8_dtype dtype);

  void reserve_workspace(int64_t segments);

  /// After `reserve_workspace`: the word for which `run` will wait, or null if it can't or needn't.
  int32_t* watch_offsets();

  /// For scales. Otherwise a new 0-d result is a scalar, as in NumPy.
  void keep_0d_arrays() { gives_scalars_ = false; }

  /// Returns the result, or the pair of them.
  template <class Function, class... Arguments>
  nb::object run(Function function, Arguments... arguments) {
    nan8_status status = NAN8_OK;
    {
      std::optional<nb::gil_scoped_release> released;
      if (is_long()) released.emplace();
      status = function(&context_, arguments...);
      if (status == NAN8_OK) finish_on_device();
    }
    check(status);
    return results();
  }

 private:
  struct Operand {
    nan8_tensor tensor;
    nb::object array;
    nb::object capsule;
    std::optional<NumpyView> numpy;

    Operand() {}  // NOLINT(modernize-use-equals-default): that would clear the unused ones
  };

  struct Result {
    const Operand* operand;
    bool is_new;
  };

  const nan8_tensor* add(const char* name, nb::handle array, bool is_output);
  const nan8_tensor* add_result(nb::handle out, nb::handle like, const Shape& shape,
                                bool has_its_order, nan8_dtype dtype);
  nb::object allocate(nb::handle like, const Shape* shape, nan8_dtype dtype) const;
  void meet_device(const char* name, Device device);
  bool is_long() const;
  void finish_on_device() const;
  nb::object results() const;

  nb::handle empty_;
  const char* first_name_;
  Device device_;
  nan8_context context_{};
  std::optional<int> callers_device_;
  bool must_wait_ = false;
  bool gives_scalars_ = empty_.is_none();
  int32_t* bad_offsets_ = nullptr;
  int count_ = 0;
  int result_count_ = 0;
  Operand operands_[5];
  Result results_[2];
};

}  // namespace nan8::python
