/// One call into the C ABI: its arrays, and where it runs.
#pragma once

#include <atomic>
#include <optional>

#include "python/src/gpu.hpp"
#include "python/src/numpy_arrays.hpp"

namespace nan8::python {

/// 0 means OpenMP's setting.
inline std::atomic<int32_t> thread_limit = 0;

class Call {
 public:
  /// It runs on `x`'s device, and on its library's current stream if DLPack names that. Otherwise
  /// it runs on the default stream, and waits.
  explicit Call(const char* name, nb::handle x);
  Call(const Call&) = delete;
  ~Call();

  const nan8_tensor* x() const { return &operands_[0].tensor; }
  const nan8_tensor* input(const char* name, nb::handle array) { return add(name, array, false); }

  /// Null for None.
  const nan8_tensor* output(nb::handle array) {
    return array.is_none() ? nullptr : add("out", array, true);
  }

  /// On a GPU, takes a reduction's workspace from `allocate(x, bytes)`.
  void reserve_workspace(nb::handle allocate, int64_t segments = 0);

  /// After `reserve_workspace`: the word for which `run` will wait, or null if it can't or needn't.
  int32_t* watch_offsets();

  template <class Function, class... Arguments>
  void run(Function function, Arguments... arguments) {
    nan8_status status = NAN8_OK;
    {
      std::optional<nb::gil_scoped_release> released;
      if (is_long()) released.emplace();
      status = function(&context_, arguments...);
      if (status == NAN8_OK) finish_on_device();
    }
    check(status);
    for (const Operand& operand : operands_) {
      if (operand.numpy) operand.numpy->commit();
    }
  }

 private:
  struct Operand {
    nan8_tensor tensor;
    nb::object owner;
    std::optional<NumpyView> numpy;

    Operand() {}  // NOLINT(modernize-use-equals-default): that would clear the unused ones
  };

  static void check(nan8_status status);
  const nan8_tensor* add(const char* name, nb::handle array, bool is_output);
  void meet_device(const char* name, Device device);
  bool is_long() const;
  void finish_on_device() const;

  const char* first_name_;
  nb::handle first_;
  Device device_;
  nan8_context context_{};
  std::optional<int> callers_device_;
  bool must_wait_ = false;
  int32_t* bad_offsets_ = nullptr;
  int count_ = 0;
  Operand operands_[5];
};

}  // namespace nan8::python
