#include "python/src/jax/handler.hpp"

#include "python/src/jax/words.hpp"
#include "python/src/operations/gpu.hpp"

namespace nan8::xla {
namespace {

using binding::Operation;

std::span<const Buffer* const> span_of(const Buffers& buffers) {
  return {buffers.items, size_t(buffers.count)};
}

/// XLA has allocated everything beforehand, from what `describe` told it.
class Allocated final : public binding::Adapter {
 public:
  explicit Allocated(const Buffers& results) : results_(span_of(results)) {}

  nan8_tensor result(const binding::Result& result) override {
    return view_of(*results_[result.position], result.dtype, int32_t(result.shape.size()));
  }

  void* workspace(size_t bytes) override {
    const Buffer& last = *results_.back();
    if (size_t(last.shape[0]) < bytes)
      throw Error(NAN8_BAD_VALUE, "the program's workspace is too small; export it again");
    return last.data;
  }

 private:
  std::span<const Buffer* const> results_;
};

void run(const CallFrame& frame, std::string_view name, void* stream) {
  const Operation& operation = operation_named(name);
  const auto& words = *static_cast<const ArrayAttribute*>(frame.attributes.items[0]);
  WordReader reader({static_cast<const int64_t*>(words.data), words.length},
                    span_of(frame.operands));
  binding::Argument arguments[Operation::most_parameters];
  for (size_t i = 0; i < operation.parameters.size(); ++i)
    arguments[i] = reader.next(operation.parameters[i].kind);
  if (!reader.is_finished()) throw Error(NAN8_BAD_VALUE, "the program needs a newer nan8");

  Allocated adapter(frame.results);
  if constexpr (binding::has_gpu) adapter.context.backend = NAN8_BACKEND_GPU;
  adapter.context.stream = stream;
  operation.run(arguments, adapter);
}

/// The message starts with the exception that an eager call raises; see nan8/_jax/functions.py.
Failure* fail(const Api& api, std::string_view operation, nan8_status status, const char* reason) {
  const bool is_refusal = status == NAN8_BAD_VALUE || status == NAN8_BAD_TYPE;
  std::string message = !is_refusal               ? "RuntimeError"
                        : status == NAN8_BAD_TYPE ? "TypeError"
                                                  : "ValueError";
  message.append(" in nan8's ").append(operation).append(": ").append(reason);
  FailureRequest request{.header = {sizeof(request), nullptr},
                         .message = message.c_str(),
                         .code = is_refusal ? invalid_argument : internal_error};
  return api.make_failure(&request);
}

Failure* handle(const CallFrame& frame, uint32_t traits) {
  if (Extension* asked = frame.header.extension; asked && asked->type == metadata_extension) {
    Metadata& metadata = *reinterpret_cast<MetadataExtension*>(asked)->metadata;
    metadata.version = {{sizeof(Version), nullptr}, major_version, minor_version};
    metadata.traits = traits;
    return nullptr;
  }

  StreamRequest request{{sizeof(request), nullptr}, frame.context, nullptr};
  if constexpr (binding::has_gpu) {
    if (Failure* failure = frame.api->get_stream(&request)) return failure;
  }
  const auto& text = *static_cast<const TextAttribute*>(frame.attributes.items[1]);
  const std::string_view name(text.characters, text.length);
  try {
    run(frame, name, request.stream);
    return nullptr;
  } catch (const Error& error) {
    return fail(*frame.api, name, error.status(), error.what());
  } catch (const std::exception& error) {
    return fail(*frame.api, name, NAN8_UNAVAILABLE, error.what());
  }
}

}  // namespace

Failure* queue(CallFrame* frame) noexcept {
  return handle(*frame, binding::has_gpu ? may_be_captured : 0);
}

Failure* queue_and_wait(CallFrame* frame) noexcept { return handle(*frame, 0); }

const Operation& operation_named(std::string_view name) {
  const std::span<const Operation> all = binding::operations();
  const auto found = std::ranges::find(all, name, &Operation::name);
  if (found == all.end()) throw Error(NAN8_BAD_VALUE, "the program needs a newer nan8");
  return *found;
}

}  // namespace nan8::xla
