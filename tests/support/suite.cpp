#include "tests/support/suite.hpp"

#include <algorithm>
#include <cstdlib>

namespace nan8::testing {

bool is_emulated() { return std::getenv("NAN8_EMULATED") != nullptr; }

void OnEveryBackend::SetUp() {
  const std::string name = GetParam();
  try {
    backend_ = make_backend(name);
  } catch (const Error& missing) {
    const bool is_gpu = name == "gpu" || name == "graph";
    if (is_gpu && std::getenv("NAN8_REQUIRE_GPU") != nullptr) FAIL() << missing.what();
    GTEST_SKIP() << missing.what();
  }
}

bool OnEveryBackend::is_slow() const {
#ifdef NAN8_SIMULATOR
  return backend().is_gpu();
#else
  return backend().is_gpu() && is_emulated();
#endif
}

int64_t OnEveryBackend::few_thousand() { return is_emulated() ? 1000 : 20000; }

int OnEveryBackend::rounds(int usual) const {
  if (!backend().is_gpu()) return usual;
  return std::max(usual / (is_emulated() ? 20 : 2), 1);
}

}  // namespace nan8::testing

/// LLVM's OpenMP runtime keeps a little for each thread that has called it.
extern "C" const char* __lsan_default_suppressions() {  // NOLINT(bugprone-reserved-identifier)
  return "leak:libomp";
}
