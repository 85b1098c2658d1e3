/// The arguments of an arbitrary call, and the memory behind them.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>

#include "tests/fuzz/arbitrary_call.hpp"

namespace nan8::testing {

/// Draws what a call should get, but now and then something else.
class ArbitraryCalls::Arguments {
 public:
  struct Tensor {
    Layout layout;
    Array array;
    nan8_tensor c;
    Shape given_shape = layout.shape;
    Shape given_strides = layout.strides;

    operator const nan8_tensor*() const { return &c; }
    DType type() const { return array.type(); }
  };

  Arguments(const Backend& backend, Random& random)
      : random(random), backend_(backend), data_(random.between(0, 255)) {}

  Shape shape() {
    Shape shape = random.one_in(20)
                      ? Shape{}
                      : random.shape(random.one_in(5) ? 8 : 3, random.one_in(4) ? 3000 : 100);
    if (!shape.empty() && random.one_in(15)) shape[random.between(0, std::ssize(shape) - 1)] = 0;
    return shape;
  }

  /// Usually one of `usual`, but now and then bool or e8m0, which only some operations take.
  DType type(std::span<const DType> usual) {
    return random.one_in(8) ? random.among(std::array{DType::boolean, DType::float8_e8m0fnu})
                            : random.among(usual);
  }

  const Tensor& input(DType type, Shape shape, Codes codes = {}) {
    return add(type, std::move(shape), true, std::move(codes));
  }
  const Tensor& output(DType type, Shape shape) { return add(type, std::move(shape), false, {}); }

  int32_t choice(int32_t last) {
    return int32_t(random.one_in(20) ? random.between(-2, 9) : random.between(0, last));
  }

  Scalar number() {
    const Scalar numbers[] = {0,     1,     -1,   3,         224,        300,      0.5,
                              -2.25, 1e-40, 1e39, INT64_MIN, UINT64_MAX, INFINITY, NAN};
    return random.among(numbers);
  }

  std::optional<Scalar> optional_number() {
    return random.one_in(3) ? std::optional(number()) : std::nullopt;
  }

  template <class Function, class... Rest>
  void call(Function function, size_t workspace, const Rest&... rest) {
    const size_t shortfall = random.one_in(20) ? random.between(1, 100) : 0;
    backend_.run([&](const Context& on) { status = function(&on, rest...); },
                 workspace - std::min(shortfall, workspace));
  }

  size_t workspace(const Tensor& x, int64_t segments) const {
    return workspace_size(backend_.context(), x.array.in(), segments);
  }

  AssertionResult are_intact(bool outputs_too) const {
    for (const auto& [tensor, is_input] : tensors_) {
      const Array& array = tensor.array;
      const AssertionResult result =
          is_input || outputs_too ? array.holds(array.codes()) : array.has_intact_guards();
      if (!result) return result;
    }
    return ::testing::AssertionSuccess();
  }

  Random& random;
  nan8_status status = -1;
  bool must_be_refused = false;

 private:
  const Tensor& add(DType type, Shape shape, bool is_input, Codes codes) {
    if (random.one_in(25)) type = DType(random.between(1, NAN8_FLOAT4_E2M1FN_X2));
    if (random.one_in(40)) shape = this->shape();
    const Layout layout{shape, random.strides(shape, is_input), random.between(0, 3)};
    if (std::ssize(codes) != size_of(shape)) codes = data_.codes(type, size_of(shape));
    Tensor& tensor =
        tensors_.emplace_back(Tensor{layout, Array(backend_, type, layout, codes), {}}, is_input)
            .first;
    tensor.given_shape.resize(NAN8_MAX_RANK);
    tensor.c = {tensor.array.data(), nan8_dtype(type), int32_t(shape.size()),
                tensor.given_shape.data(), tensor.given_strides.data()};
    if (random.one_in(30)) poison(tensor);
    return tensor;
  }

  /// Makes it a view that no memory could be behind.
  void poison(Tensor& tensor) {
    const bool has_strides = size_of(tensor.layout.shape) > 1;
    const auto longest =
        std::ranges::max_element(tensor.layout.shape) - tensor.layout.shape.begin();
    const int64_t huge = random.among(std::array{INT64_MIN, INT64_MAX, int64_t{1} << 57});
    switch (random.between(0, has_strides ? 5 : 1)) {
      case 0: tensor.c.dtype = random.among(std::array{0, -1, 20, INT32_MAX}); break;
      case 1: tensor.c.rank = random.among(std::array{-1, 9, INT32_MAX}); break;
      case 2: tensor.given_shape[longest] = random.one_in(2) ? -1 : huge; break;
      case 3: tensor.given_strides[longest] = huge; break;
      case 4: tensor.c.shape = nullptr; break;
      default: tensor.c.data = nullptr;
    }
    must_be_refused = true;
  }

  const Backend& backend_;
  Random data_;
  std::deque<std::pair<Tensor, bool>> tensors_;
};

}  // namespace nan8::testing
