#include <stdexcept>

#include "tests/support/backend.hpp"
#include "tests/support/gpu_calls.hpp"

namespace nan8::testing {
namespace {

class GpuBackend : public Backend {
 public:
  explicit GpuBackend(bool replay) : replay_(replay) {}

  bool is_gpu() const override { return true; }
  Context context() const override { return gpu(stream_.get()); }
  Memory allocate(size_t size) const override { return allocate_on_gpu(size); }

  void copy(void* to, const void* from, size_t size) const override {
    require(hipMemcpy(to, from, size, hipMemcpyDefault));
  }

  void fill(void* to, int byte, size_t size) const override { require(hipMemset(to, byte, size)); }

  void run(const Call& call, size_t workspace_size) const override {
    Memory workspace;
    if (workspace_size > 0) {
      workspace = allocate(workspace_size);
      // Read as a carry, 7F is a winner at a wild position, and 00 belongs to the first segment.
      fill(workspace.get(), ++runs_ % 2 == 0 ? 0x7f : 0x00, workspace_size);
    }
    const Context context = gpu(stream_.get(), workspace.get(), workspace_size);
    if (replay_) {
      Graph(stream_.get(), [&] { call(context); }).launch_and_wait();
    } else {
      call(context);
      require(hipStreamSynchronize(stream_.get()));
    }
  }

 private:
  bool replay_;
  Stream stream_ = make_stream();
  mutable int runs_ = 0;
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(bool replay) {
  return std::make_unique<GpuBackend>(replay);
}

}  // namespace nan8::testing
