#include "python/src/operations/call.hpp"

#include "python/src/operations/gpu.hpp"

namespace nan8::binding {
namespace {

/// Broadcasting and packing can make a result's shape differ from its input's.
bool has_shape(const nan8_tensor& input, const nan8_result& result) {
  if (input.rank != result.rank) return false;
  for (int i = 0; i < result.rank; ++i) {
    if (result.origins[i].divisor != 1 || result.origins[i].multiplier != 1) return false;
    if (input.shape[i] != result.shape[i] && input.shape[i] != NAN8_UNKNOWN_EXTENT) return false;
  }
  return true;
}

/// Whether the word before `rest` is what its sentence is about.
bool follows_subject(std::string_view rest) {
  return std::ranges::any_of(std::array{" is ", " has ", " at ", " overlaps "},
                             [&](const char* verb) { return rest.starts_with(verb); });
}

std::string_view without_struct(std::string_view name) {
  constexpr std::string_view prefix = "options->";
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

}  // namespace

const nan8_tensor* Call::prepare(nan8_operation described, Inputs inputs,
                                 nan8_describe_options options, Order order) {
  options.size = sizeof(options);
  nan8_result found[Operation::most_results];
  int32_t found_count = 0;
  check(nan8_describe(described, inputs.begin(), int32_t(inputs.size()), &options, found,
                      &found_count));

  const int count = std::min(found_count, int(operation_.results.size()));
  for (int k = 0; k < count; ++k) {
    const nan8_result& result = found[found_count - count + k];
    const bool follows_input =
        order == each_like_its_input || (order == first_like_input && k == 0);
    const bool is_scale = k == 1 && std::string_view(operation_.results[k]).ends_with("scale");
    provide({.position = k,
             .dtype = result.dtype,
             .shape = {result.shape, size_t(result.rank)},
             .origins = {result.origins, size_t(result.rank)},
             .like = follows_input && has_shape(*inputs.begin()[k], result) ? k : -1,
             .is_scale = is_scale,
             .is_padded = is_scale && options.scale_layout != NAN8_SCALE_LAYOUT_PLAIN});
  }
  return results_;
}

void Call::prepare_one_scale() {
  provide({.position = 1,
           .dtype = NAN8_FLOAT32,
           .shape = {},
           .origins = {},
           .like = -1,
           .is_scale = true,
           .is_padded = false});
}

void Call::provide(Result&& result) {
  const nan8_dtype dtype = result.dtype;
  if (stores_e8m0_as_uint8_ && dtype == NAN8_FLOAT8_E8M0FNU) result.dtype = NAN8_UINT8;
  results_[result.position] = adapter_.result(result);
  results_[result.position].dtype = dtype;
}

// The watched word lies right after the workspace, so that one allocation serves both.
void Call::allocate_workspace(size_t bytes) {
  nan8_context& context = adapter_.context;
  context.workspace_size = bytes + -bytes % sizeof(*watched_);
  context.workspace = adapter_.workspace(context.workspace_size + sizeof(*watched_));
}

bool Call::start_watching() {
  if constexpr (has_gpu) {
    const nan8_context& context = adapter_.context;
    if (gpu::is_capturing(context.stream)) return false;
    watched_ =
        reinterpret_cast<int32_t*>(static_cast<char*>(context.workspace) + context.workspace_size);
    gpu::clear(watched_, context.stream);
  }
  return watched_ != nullptr;
}

void Call::finish_watching() const {
  if constexpr (has_gpu) {
    if (gpu::read(watched_, adapter_.context.stream) != 0) throw Error(NAN8_BAD_VALUE, complaint_);
  }
}

void Call::refuse(nan8_status status) const {
  const std::string message = in_callers_words(nan8_last_error());
  const char* overlapped = nan8_last_overlapping_input();
  if (overlapped != nullptr) throw Overlap(message, without_struct(overlapped));
  throw Error(status, message);
}

// "nan8_argmax: values at 0x10 overlaps indices at 0x18" becomes "out[0] at 0x10 overlaps out[1] at
// 0x18". A name is replaced only where the sentence is about it, since some are plain words.
std::string Call::in_callers_words(std::string_view message) const {
  std::string text;
  for (size_t start = message.find(": ") + 2; start < message.size();) {
    const size_t end = std::min(message.find(' ', start), message.size());
    std::string_view word = message.substr(start, end - start);
    if (follows_subject(message.substr(end))) word = callers_name(word);
    (text += text.empty() ? "" : " ") += without_struct(word);
    start = end + 1;
  }
  return text;
}

std::string_view Call::callers_name(std::string_view name) const {
  if (name == "options->dtype") return dtype_name_;
  if (name == "options->amax_limit_array") return "amax_limit";
  for (int k = 0; k < std::ssize(operation_.results); ++k) {
    const char* given = name == operation_.results[k] ? adapter_.name_of_result(k) : nullptr;
    if (given != nullptr) return given;
  }
  return name;
}

}  // namespace nan8::binding
