#include "host/api/checks/options.hpp"

#include "host/plan/backends.hpp"

namespace nan8 {

nan8_context read_context(const nan8_context* given) {
  if (given == nullptr) refuse(NAN8_BAD_VALUE, "context is NULL");
  const nan8_context context = read_options("context", given);
  if (context.backend == NAN8_BACKEND_CPU) {
    if (context.threads < 0) refuse(NAN8_BAD_VALUE, "context->threads is ", context.threads);
    read_enum("context->isa", context.isa, Isa::avx512_vbmi);
    cpu_backend::check(context);
  } else if (context.backend != NAN8_BACKEND_GPU) {
    refuse(NAN8_BAD_VALUE, "context->backend is ", context.backend,
           "; choose NAN8_BACKEND_CPU or NAN8_BACKEND_GPU");
  } else if constexpr (has_gpu_backend) {
    gpu_backend::check(context);
  } else {
    refuse(NAN8_UNAVAILABLE, "this build has no GPU back end; configure it with NAN8_GPU=HIP");
  }
  return context;
}

}  // namespace nan8

nan8_status nan8_check_context(const nan8_context* context) {
  return nan8::guarded(__func__, [&] { nan8::read_context(context); });
}
