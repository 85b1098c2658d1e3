/// What only a GPU has: streams, graphs, workspaces and the runtime's sticky error.
#include <gmock/gmock.h>

#include "tests/support/checks.hpp"
#include "tests/support/gpu_calls.hpp"

namespace nan8::testing {
namespace {

using Streams = Checks;
INSTANTIATE_TEST_SUITE_P(, Streams, ::testing::Values("gpu"),
                         [](const auto& info) { return info.param; });

/// An argmax that needs both of its kernels, with everything that it writes.
struct Search {
  static constexpr int64_t count = 20000;
  Array x;
  Array index;
  size_t size;
  Memory workspace;

  Search(const Backend& backend, uint64_t winner)
      : x(backend, DType::uint32, {{count}}, Codes(count)),
        index(backend, DType::int64, {{}}, {0}),
        size(workspace_size(backend.context(), x.in())),
        workspace(backend.allocate(size)) {
    backend.fill(static_cast<uint32_t*>(x.data()) + winner, 1, 1);
  }

  void queue(hipStream_t stream) const {
    argmax(gpu(stream, workspace.get(), size), x.in(), 0, index.out());
  }
};

TEST_P(Streams, TwoAtOnce) {
  const Stream first = make_stream();
  const Stream second = make_stream();
  const Search a(backend(), 123);
  const Search b(backend(), 19999);
  for (int i = 0; i < 4; ++i) {
    a.queue(first.get());
    b.queue(second.get());
  }
  require(hipStreamSynchronize(second.get()));
  EXPECT_TRUE(b.index.holds({19999}));
  require(hipStreamSynchronize(first.get()));
  EXPECT_TRUE(a.index.holds({123}));
}

TEST_P(Streams, AGraphHoldsNoState) {
  const Stream stream = make_stream();
  const Search search(backend(), 17000);
  const Graph graph(stream.get(), [&] { search.queue(stream.get()); });
  EXPECT_TRUE(search.index.holds({0})) << "the capture ran the call";
  graph.launch_and_wait();
  EXPECT_TRUE(search.index.holds({17000}));

  backend().fill(static_cast<uint32_t*>(search.x.data()) + 17000, 0, 1);
  backend().fill(static_cast<uint32_t*>(search.x.data()) + 42, 1, 1);
  backend().fill(search.workspace.get(), 0xff, search.size);
  graph.launch_and_wait();
  EXPECT_TRUE(search.index.holds({42}));
}

TEST_P(Streams, AGraphHoldsNoScale) {
  using enum DType;
  const Stream stream = make_stream();
  const Array x = array(float32, Codes(40000, oracle::code(float32, 0.5)));
  const Array q = array(float8_e4m3fn, Codes(40000));
  const Array scale = array(float32, {0});
  const Graph graph(stream.get(),
                    [&] { quantize(gpu(stream.get()), x.in(), per_tensor, q.out(), scale.out()); });
  for (const float amax : {100.0F, 1.0F}) {
    backend().copy(static_cast<float*>(x.data()) + 30000, &amax, sizeof(amax));
    graph.launch_and_wait();
    EXPECT_TRUE(scale.holds({oracle::nearest(float32, Real(amax) / 448)}));
    backend().fill(scale.data(), 0xff, sizeof(float));
  }
}

TEST_P(Streams, SomeoneElsesErrorIsNeitherReportedNorSwallowed) {
  const Search search(backend(), 5);
  void* memory = nullptr;
  const hipError_t failure = hipMalloc(&memory, size_t{1} << 60);
  ASSERT_NE(failure, hipSuccess);
  search.queue(nullptr);
  EXPECT_EQ(hipGetLastError(), failure);
  require(hipStreamSynchronize(nullptr));
  EXPECT_TRUE(search.index.holds({5}));
}

TEST_P(Streams, TheWorkspaceIsCheckedAndBounded) {
  const Search search(backend(), 5);
  const auto call_with = [&](std::byte* workspace, size_t size) {
    return [&search, workspace, size] {
      argmax(gpu(nullptr, workspace, size), search.x.in(), 0, search.index.out());
    };
  };
  using ::testing::HasSubstr;
  using ::testing::ThrowsMessage;
  EXPECT_THAT(call_with(search.workspace.get(), 16),
              ThrowsMessage<Error>(HasSubstr("has 16 bytes, but the call needs")));
  EXPECT_THAT(call_with(nullptr, search.size), ThrowsMessage<Error>(HasSubstr("has 0 bytes")));
  EXPECT_THAT(call_with(search.workspace.get() + 8, search.size),
              ThrowsMessage<Error>(HasSubstr("not aligned to 16")));
  const auto into_the_workspace = [&] {
    std::byte* workspace = search.workspace.get();
    argmax(gpu(nullptr, workspace, search.size), search.x.in(), 0, {workspace, DType::int64, {}});
  };
  EXPECT_THAT(into_the_workspace, ThrowsMessage<Error>(HasSubstr("overlaps indices at")));
  EXPECT_TRUE(search.index.holds({0}));
  EXPECT_LT(workspace_size(backend().context(), {nullptr, DType::uint8, {int64_t{1} << 40, 512}},
                           int64_t{1} << 62),
            9 << 20);
}

}  // namespace
}  // namespace nan8::testing
