/// What all of the C++ API shares: contexts, and the way from its arguments to the C ABI's.
#pragma once

#include <optional>

#include "nan8/nan8.h"
#include "nan8/types.hpp"
#include "nan8/view.hpp"

namespace nan8 {

using Context = nan8_context;

struct CpuOptions {
  int threads = 0;  ///< the most to use; 0 means OpenMP's setting
  Isa isa = Isa::best;
};

constexpr Context cpu(CpuOptions options = {}) {
  return {sizeof(Context), NAN8_BACKEND_CPU, options.threads, nan8_isa(options.isa), {}, {}, {}};
}

/// `stream` is a hipStream_t. Only reductions need a workspace.
constexpr Context gpu(void* stream, void* workspace = nullptr, size_t workspace_size = 0) {
  return {sizeof(Context), NAN8_BACKEND_GPU, {}, {}, stream, workspace, workspace_size};
}

/// Asks for stochastic rounding: see nan8_seed.
struct Seed {
  uint64_t value = 0;
  std::optional<Input> array = std::nullopt;  ///< int64 [seed, step], in place of `value`
};

struct MinMaxOptions {
  NanPolicy nan = NanPolicy::propagate;
};

namespace detail {

/// An argument as the C ABI takes it. It owns the C structs that it points to, and lives until the
/// call returns. Numbers and pointers are passed as they are.
template <class T>
struct AsC {
  T value;

  explicit AsC(const T& plain) : value(plain) {}
  operator T() const { return value; }
};

/// A copy would point into the original.
struct Pinned {
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
};

/// A C struct that is passed by its address.
template <class Struct>
struct Pointed {
  Struct value;

  operator const Struct*() const { return &value; }
};

template <>
struct AsC<Context> : Pointed<nan8_context> {
  explicit AsC(const Context& context) : Pointed{context} {}
};

template <>
struct AsC<Scalar> : Pointed<nan8_scalar> {
  explicit AsC(const Scalar& scalar) : Pointed{scalar} {}
};

template <class Void>
struct AsC<View<Void>> : Pointed<nan8_tensor> {
  explicit AsC(const View<Void>& view) : Pointed{view.tensor()} {}
};

template <>
struct AsC<MinMaxOptions> : Pointed<nan8_min_max_options> {
  explicit AsC(MinMaxOptions options) : Pointed{{sizeof(value), nan8_nan_policy(options.nan)}} {}
};

/// What is absent becomes NULL.
template <class T>
struct AsC<std::optional<T>> {
  std::optional<AsC<T>> present;

  explicit AsC(const std::optional<T>& given) {
    if (given) present.emplace(*given);
  }
  operator const decltype(AsC<T>::value) * () const { return present ? &present->value : nullptr; }
};

template <>
struct AsC<Seed> : Pointed<nan8_seed>, Pinned {
  AsC<std::optional<Input>> array;

  explicit AsC(const Seed& seed) : array(seed.array) { value = {seed.value, array}; }
};

template <class Function, class... Arguments>
void call(Function function, const Arguments&... arguments) {
  const nan8_status status = function(AsC<Arguments>(arguments)...);
  if (status != NAN8_OK) throw Error(status, nan8_last_error());
}

}  // namespace detail

inline bool available(const Context& on) { return nan8_check_context(&on) == NAN8_OK; }

}  // namespace nan8
