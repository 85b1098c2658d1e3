/// What an operation's body works with: it asks for its results, and calls nan8.h.
#pragma once

#include <initializer_list>

#include "python/src/operations/operation.hpp"

namespace nan8::binding {

class Call {
 public:
  enum Mode : uint8_t { real, dry };

  /// Whether new result k has the order in memory of input k.
  enum Order : uint8_t { row_major, first_like_input, each_like_its_input };

  using Inputs = std::initializer_list<const nan8_tensor*>;

  Call(const Operation& operation, Adapter& adapter, Mode mode)
      : operation_(operation), adapter_(adapter), mode_(mode) {}

  /// Tells messages what the caller knows the `dtype` of nan8_describe_options as.
  void name_dtype(const char* name) { dtype_name_ = name; }

  /// Makes results of type e8m0 uint8 arrays.
  void store_e8m0_as_uint8() { stores_e8m0_as_uint8_ = true; }

  /// Gets memory for the results that nan8_describe gives. `inputs` are the operation's first array
  /// parameters. An operation that has fewer results than are described, as argmax may, gets the
  /// last ones. The `size` of `options` needn't be set.
  const nan8_tensor* prepare(nan8_operation described, Inputs inputs, nan8_describe_options options,
                             Order order = row_major);

  /// After `prepare`: one more result, which is a scale that is a single float32.
  void prepare_one_scale();

  /// `measure` is a function of nan8.h that gives a workspace's size.
  template <class Measure, class... Arguments>
  void reserve_workspace(Measure measure, const Arguments&... arguments) {
    if (!is_on_gpu()) return;
    size_t bytes = 0;
    check(measure(&adapter_.context, arguments..., &bytes));
    allocate_workspace(bytes);
  }

  /// After `reserve_workspace`: a device word that the call sets for bad positions. `run` then
  /// waits for it, and refuses the call with `complaint`. It is null on the CPU, which checks
  /// first, and during graph capture, where nothing may wait.
  template <class Complaint>
  int32_t* watch(const Complaint& complaint) {
    if (mode_ == real && is_on_gpu() && start_watching()) complaint_ = complaint();
    return watched_;
  }

  /// Calls a function of nan8.h.
  template <class Function, class... Arguments>
  void run(Function function, const Arguments&... arguments) {
    if (mode_ == dry) return;
    adapter_.before_launch();
    check(function(&adapter_.context, arguments...));
    if (watched_ != nullptr) finish_watching();
  }

 private:
  bool is_on_gpu() const { return adapter_.context.backend == NAN8_BACKEND_GPU; }
  void provide(Result&& result);
  void allocate_workspace(size_t bytes);
  bool start_watching();
  void finish_watching() const;

  void check(nan8_status status) const {
    if (status != NAN8_OK) refuse(status);
  }
  [[noreturn]] void refuse(nan8_status status) const;
  std::string in_callers_words(std::string_view message) const;
  std::string_view callers_name(std::string_view name) const;

  const Operation& operation_;
  Adapter& adapter_;
  Mode mode_;
  bool stores_e8m0_as_uint8_ = false;
  const char* dtype_name_ = "dtype";
  nan8_tensor results_[Operation::most_results];
  int32_t* watched_ = nullptr;
  std::string complaint_;
};

}  // namespace nan8::binding
