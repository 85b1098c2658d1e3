/// std::min and std::max return references. In a kernel, that choice between two addresses can put
/// the whole of its argument in scratch memory, so code that runs on a GPU uses these.
#pragma once

namespace nan8 {

template <class T>
constexpr T min_of(T a, T b) {
  return b < a ? T{b} : T{a};
}

template <class T>
constexpr T max_of(T a, T b) {
  return a < b ? T{b} : T{a};
}

}  // namespace nan8
