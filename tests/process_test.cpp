/// A CPU call harms no process: not one with small stacks, one that forks, or one that changes a
/// call's offsets while it runs.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "tests/fuzz/arbitrary_call.hpp"

namespace nan8::testing {
namespace {

#ifndef __has_feature
#define __has_feature(name) 0  // NOLINT(bugprone-reserved-identifier): GCC 12 lacks it
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
constexpr bool is_thread_sanitized = true;
#else
constexpr bool is_thread_sanitized = false;
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer) || !defined(__OPTIMIZE__)
constexpr bool has_large_frames = true;
#else
constexpr bool has_large_frames = is_thread_sanitized;
#endif

/// Makes every call on a thread with a 64 KiB stack, of which its caller has used a part.
class OnASmallStack : public WrappedBackend {
 public:
  using WrappedBackend::WrappedBackend;

  void run(const Call& call, size_t workspace_size) const override {
    std::function<void()> work = [&] {
      std::array<volatile char, 12 << 10> callers_frames{};
      inner().run(call, workspace_size + callers_frames[0]);
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes,
                              64 << 10);  // ARM's least is more, and it keeps its default
    pthread_attr_setguardsize(&attributes, 1 << 20);  // so that no large frame jumps over it
    const auto start = [](void* function) -> void* {
      (*static_cast<std::function<void()>*>(function))();
      return nullptr;
    };
    pthread_t thread{};
    ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
  }
};

class CpuCalls : public ArbitraryCalls {
 protected:
  void SetUp() override {
    ArbitraryCalls::SetUp();
    if (!IsSkipped() && !HasFailure() && backend().is_gpu()) GTEST_SKIP() << "it is about the CPU";
  }
};

NAN8_SUITE(Process, CpuCalls);

TEST_P(Process, EveryCallWorksOnASmallStack) {
  if (has_large_frames) GTEST_SKIP() << "this build is sanitized, or not optimized";
  use(std::make_unique<OnASmallStack>(make_backend(GetParam())));
  Random random(38);
  for (int round = 0; round < 2000; ++round) ASSERT_TRUE(behaves(random)) << round;

  // The deepest calls transpose, and share their work among threads.
  const Shape shape{GetParam() == std::string("threads") ? 1100 : 130, 1000};
  const Layout by_columns{shape, {1, shape[0]}};
  for (const DType type : {DType::float8_e4m3fn, DType::float64}) {
    const Array x = array(type, by_columns, random);
    EXPECT_TRUE(casts(x, DType::float8_e5m2, Overflow::nan, {shape}));
    EXPECT_TRUE(reduces(x, offsets_for({100, 0, 30}), {}));
    for (const int axis : {0, 1, all_axes}) EXPECT_TRUE(reduces(x, axis, {}));
    const Array scale = array(DType::float8_e8m0fnu, {127});
    EXPECT_TRUE(type == DType::float64
                    ? quantizes(x, {128, 128}, {}, {shape})
                    : dequantizes(x, scale, per_tensor, DType::float32, {shape}));
  }
}

TEST_P(Process, OffsetsThatChangeDuringACallLeaveItInsideItsBuffers) {
  if (is_thread_sanitized) GTEST_SKIP() << "the race is intended";
  Random random(39);
  constexpr int64_t segments = 20000;
  for (const Shape& shape : {Shape{segments * 8}, Shape{segments * 8, 3}}) {
    const Array x = array(DType::float64, {shape}, random);
    Shape reduced = shape;
    reduced[0] = segments;
    const Array values = array(DType::float64, {reduced}, random);
    const Array indices = array(DType::int64, {reduced}, random);
    const Array offsets = offsets_for(std::vector<int64_t>(segments, 8));
    const Array singles = offsets_for(std::vector<int64_t>(segments, 1));
    reduced.insert(reduced.begin() + 1, 2);
    const Array best_two = array(DType::int32, {reduced}, random);

    // A call checks the offsets first, so they have to be right for much of the time.
    const std::jthread rewriter([&](const std::stop_token& stop) {
      Random own(40);
      while (!stop.stop_requested()) {
        std::atomic_ref offset(static_cast<int64_t*>(offsets.data())[own.between(0, segments)]);
        const int64_t right = offset.exchange(
            own.among(std::array{INT64_MIN, -(int64_t{1} << 40), int64_t{1} << 40, INT64_MAX}));
        std::this_thread::sleep_for(std::chrono::microseconds(100));
        offset = right;
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    });
    for (int accepted = 0; accepted < 100;) {
      try {
        const Context on = backend().context();
        switch (accepted % 4) {
          case 0: segment_max(on, x.in(), offsets.in(), values.out()); break;
          case 1: segment_argmax(on, x.in(), offsets.in(), values.out(), indices.out()); break;
          case 2: segment_topk(on, x.in(), offsets.in(), 2, best_two.out()); break;
          // The offsets serve as rows too.
          default: segment_max(on, x.in(), singles.in(), values.out(), {.rows = offsets.in()});
        }
        ++accepted;
      } catch (const Error& error) {
        ASSERT_EQ(error.status(), NAN8_BAD_VALUE);
      }
    }
    EXPECT_TRUE(values.has_intact_guards());
    EXPECT_TRUE(indices.has_intact_guards());
    EXPECT_TRUE(best_two.has_intact_guards());
  }
}

/// Counts the threads of a parallel region, which it starts as another library's code would.
int threads_of_another_library() {
  using Start = void(void (*)(void*), void*, unsigned, unsigned);
  std::atomic<int> count = 0;
  reinterpret_cast<Start*>(dlsym(RTLD_DEFAULT, "GOMP_parallel"))(
      [](void* total) { ++*static_cast<std::atomic<int>*>(total); }, &count, 2, 0);
  return count;
}

TEST_P(Process, OpenMpWorksOnBothSidesOfAFork) {
  if (is_thread_sanitized) GTEST_SKIP() << "it allows no new threads after a fork";
  Random random(41);
  const Array x = array(DType::float64, {{300000}}, random);
  ASSERT_TRUE(reduces(x, 0, {}));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // which ends a hang
    _exit(reduces(x, 0, {}) && threads_of_another_library() == 2 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(reduces(x, 0, {}));
}

}  // namespace
}  // namespace nan8::testing
