/// The back ends that the suite runs on, behind one interface.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "nan8/nan8.hpp"

namespace nan8::testing {

using Memory = std::shared_ptr<std::byte>;
using Call = std::function<void(const Context&)>;

class Backend {
 public:
  virtual ~Backend() = default;

  virtual bool is_gpu() const = 0;
  virtual Memory allocate(size_t size) const = 0;
  virtual void copy(void* to, const void* from, size_t size) const = 0;
  virtual void fill(void* to, int byte, size_t size) const = 0;

  /// Makes the call and waits for it. The workspace is full of garbage.
  virtual void run(const Call& call, size_t workspace_size) const = 0;

  void run(const Call& call) const { run(call, 0); }
  virtual Context context() const = 0;
};

/// Another back end, for a subclass that changes how its calls are made.
class WrappedBackend : public Backend {
 public:
  explicit WrappedBackend(std::unique_ptr<Backend> inner) : inner_(std::move(inner)) {}

  bool is_gpu() const override { return inner_->is_gpu(); }
  Context context() const override { return inner_->context(); }
  Memory allocate(size_t size) const override { return inner_->allocate(size); }
  void copy(void* to, const void* from, size_t size) const override {
    inner_->copy(to, from, size);
  }
  void fill(void* to, int byte, size_t size) const override { inner_->fill(to, byte, size); }

 protected:
  const Backend& inner() const { return *inner_; }

 private:
  std::unique_ptr<Backend> inner_;
};

inline constexpr const char* backend_names[] = {"portable",    "neon",    "avx2", "avx512",
                                                "avx512_vbmi", "threads", "gpu",  "graph"};

/// Throws nan8::Error, which says why, if this build or machine lacks it.
std::unique_ptr<Backend> make_backend(const std::string& name);

/// With `replay`, every call is captured in a graph, which is then launched.
std::unique_ptr<Backend> make_gpu_backend(bool replay);

}  // namespace nan8::testing
