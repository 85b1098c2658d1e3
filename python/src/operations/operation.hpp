/// The one description of each operation, as a framework's adapter sees it. Nothing in this folder
/// knows Python, PyTorch or XLA.
///
/// An adapter reads its framework's values into an Argument for each Parameter, and calls `run`.
/// The operation checks them, asks the Adapter for its results' memory, and calls nan8.h. A refusal
/// is thrown as nan8::Error, in the caller's words.
#pragma once

#include <atomic>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "nan8/view.hpp"
#include "python/src/operations/shape.hpp"

namespace nan8::binding {

/// Beside each kind is what its Argument holds.
enum class Kind : uint8_t {
  array,          ///< nan8_tensor
  updated_array,  ///< nan8_tensor, read and then written in place; optional, and the last parameter
  number,         ///< nan8_scalar
  integer,        ///< int64_t
  flag,           ///< int64_t, 0 or 1
  choice,         ///< int64_t, from `Parameter::position_of`
  dtype,          ///< int64_t, a nan8_dtype
  axis,           ///< int64_t; None means all
  axes,           ///< Shape, in the adapter's memory
  block           ///< nan8_block; None means one scale
};

/// Python's None, and what stands for a parameter that was left out.
using None = std::monostate;
using Argument = std::variant<None, nan8_tensor, nan8_scalar, int64_t, Shape, nan8_block>;

struct Parameter {
  const char* name;
  Kind kind;
  bool is_optional;  ///< it may be None
  /// It came after its operation's release, so saved programs leave it out. Its default is None if
  /// it is optional, and else 0, false or the first choice.
  bool has_default;
  std::span<const std::string_view> choices;

  constexpr bool is_array() const { return kind == Kind::array || kind == Kind::updated_array; }

  /// Refuses a text that isn't one of the choices.
  int64_t position_of(std::string_view choice) const;
  std::string listed_choices() const;
};

/// One result of a call. The views last only until `Adapter::result` returns.
struct Result {
  int position;
  /// Where a caller holds e8m0 as uint8, this is uint8. An adapter whose framework lacks packed
  /// fp4 stores that as uint8 by itself.
  nan8_dtype dtype;
  Shape shape;
  /// How each extent follows from the inputs. Input i is the operation's array parameter i, when
  /// only its arrays are counted.
  std::span<const nan8_extent_origin> origins;
  /// The input, counted likewise, whose order in memory a new array should have; -1 for row-major.
  int like;
  bool is_scale;
  /// An array of the caller's may have more rows than `shape`. The operation checks that itself.
  bool is_padded;
};

/// The refusal of an output that overlaps an input. A copy of that input would be accepted.
struct Overlap : Error {
  std::string input;  ///< the parameter's name

  Overlap(const std::string& message, std::string_view name)
      : Error(NAN8_BAD_VALUE, message), input(name) {}
};

/// 0 means OpenMP's setting. Each shared library has its own, which `nan8_limit_threads` sets.
inline std::atomic<int32_t> thread_limit = 0;

/// What a framework supplies to one call, in the order in which it is asked.
class Adapter {
 public:
  /// Allocates a result, or views the memory that the framework has for it. The dtype of the view
  /// is ignored, and so is the whole view in a dry run.
  virtual nan8_tensor result(const Result& result) = 0;

  /// Device memory, aligned to 16 bytes, for work on the stream. The CPU needs none, and a dry
  /// run for a GPU only tells the size.
  virtual void* workspace(size_t bytes) = 0;

  /// Nothing but `name_of_result` is asked after this.
  virtual void before_launch() {}

  /// What messages call a result, if not by its name in nan8.h.
  virtual const char* name_of_result(int /*position*/) const { return nullptr; }

  /// For a GPU, set `backend` and `stream`, and make the stream's device current.
  nan8_context context{.size = sizeof(context),
                       .backend = NAN8_BACKEND_CPU,
                       .threads = thread_limit.load(std::memory_order_relaxed),
                       .isa = NAN8_ISA_BEST,
                       .stream = nullptr,
                       .workspace = nullptr,
                       .workspace_size = 0};

 protected:
  ~Adapter() = default;
};

class Call;

struct Operation {
  static constexpr int most_parameters = 20;
  static constexpr int most_arrays = 5;  ///< among the parameters
  static constexpr int most_results = 2;

  const char* name;
  std::span<const Parameter> parameters;  ///< the first is always an array
  std::span<const char* const> results;   ///< their names in nan8.h
  void (*body)(Call& call, const Argument* arguments);

  /// Takes an argument for each parameter. On a GPU it only queues work, unless a `check` flag asks
  /// for more while no graph is being captured.
  void run(const Argument* arguments, Adapter& adapter) const;

  /// Checks types and shapes, and only tells `adapter` of the results. Arrays need no data or
  /// strides, and their extents may be NAN8_UNKNOWN_EXTENT.
  void dry_run(const Argument* arguments, Adapter& adapter) const;
};

std::span<const Operation> operations();

}  // namespace nan8::binding

/// Exported, so that `nan8.set_num_threads` reaches every library that holds the operations.
NAN8_API void nan8_limit_threads(int32_t limit);
