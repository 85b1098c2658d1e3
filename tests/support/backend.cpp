#include "tests/support/backend.hpp"

#include <cstring>
#include <map>
#include <new>

namespace nan8::testing {
namespace {

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(Context context) : context_(context) {}

  bool is_gpu() const override { return false; }
  Context context() const override { return context_; }

  Memory allocate(size_t size) const override {
    static constexpr std::align_val_t alignment{256};
    return {static_cast<std::byte*>(::operator new(size, alignment)),
            [](std::byte* memory) { ::operator delete(memory, alignment); }};
  }

  void copy(void* to, const void* from, size_t size) const override { std::memcpy(to, from, size); }
  void fill(void* to, int byte, size_t size) const override { std::memset(to, byte, size); }
  void run(const Call& call, size_t) const override { call(context_); }

 private:
  Context context_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const std::string& name) {
  const std::map<std::string, Context> contexts{
      {"portable", cpu({.threads = 1, .isa = Isa::portable})},
      {"neon", cpu({.threads = 1, .isa = Isa::neon})},
      {"avx2", cpu({.threads = 1, .isa = Isa::avx2})},
      {"avx512", cpu({.threads = 1, .isa = Isa::avx512})},
      {"avx512_vbmi", cpu({.threads = 1, .isa = Isa::avx512_vbmi})},
      {"threads", cpu({.threads = 5})},
      {"gpu", gpu(nullptr)},
      {"graph", gpu(nullptr)}};
  const Context context = contexts.at(name);
  if (!available(context)) throw Error(NAN8_UNAVAILABLE, nan8_last_error());
#ifdef NAN8_HAS_GPU
  if (context.backend == NAN8_BACKEND_GPU) return make_gpu_backend(name == "graph");
#endif
  return std::make_unique<CpuBackend>(context);
}

}  // namespace nan8::testing
