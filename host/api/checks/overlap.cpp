/// An element's address is a sum of strides times indices. So two elements meet exactly if an
/// equation in whole numbers with bounds has a solution, and a depth-first search looks for one.
///
/// Take a = m[:, :3] and b = m[:, 3:] in a matrix m of 4 x 5. Counting a's elements up from its
/// first, at 0, and b's down from its last, at 19, they meet if 5i + j = 19 - 5k - l. That is
/// 5(i + k) + (j + l) = 19, where j + l is at most 2 + 1. As 19 mod 5 is 4, they never do.
#include "host/api/checks/overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace nan8 {
namespace {

/// A few milliseconds of searching.
constexpr int64_t most_tries = 1 << 20;

/// `stride` times any whole number from 0 to `most`.
struct Term {
  int64_t stride;
  int64_t most;
};

/// Terms, with the largest stride first.
class Terms {
 public:
  void add(Term term) {
    if (term.stride == 0 || term.most == 0) return;
    int at = count_++;
    for (; at > 0 && terms_[at - 1].stride < term.stride; --at) terms_[at] = terms_[at - 1];
    terms_[at] = term;
  }

  /// A term for each axis, with strides in units of which an element has `units`.
  void add_axes(const Tensor& tensor, int64_t units) {
    for (int i = 0; i < tensor.rank(); ++i) {
      add({std::abs(tensor.strides[i]) * units, tensor.shape[i] - 1});
    }
  }

  int count() const { return count_; }
  const Term& operator[](int i) const { return terms_[i]; }

  /// Makes one term of two wherever the smaller stride fills every gap of the larger. This joins
  /// the axes of a dense array, and the matching axes of two slices.
  void join() {
    for (int large = count_ - 2; large >= 0; --large) {
      for (int small = large + 1; small < count_; ++small) {
        const int64_t ratio = terms_[large].stride / terms_[small].stride;
        if (ratio * terms_[small].stride != terms_[large].stride || ratio > terms_[small].most + 1)
          continue;
        terms_[small].most += ratio * terms_[large].most;
        std::shift_left(terms_.begin() + large, terms_.begin() + count_--, 1);
        break;
      }
    }
  }

 private:
  std::array<Term, size_t{2} * max_rank> terms_;
  int count_ = 0;
};

/// Finds out which numbers some terms can add up to.
class SumSearch {
 public:
  explicit SumSearch(const Terms& terms) : terms_(terms) {
    terms_.join();
    reach_[terms_.count()] = 0;
    for (int i = terms_.count() - 1; i >= 0; --i) {
      reach_[i] = reach_[i + 1] + terms_[i].stride * terms_[i].most;
    }
  }

  /// Whether the terms from number `first` on can add up to `sum`.
  Overlap find(int64_t sum, int first = 0) {  // NOLINT(misc-no-recursion): once for each term
    if (sum < 0 || sum > reach_[first]) return Overlap::none;
    if (sum == 0) return Overlap::found;
    if (leaves_too_large_a_remainder(sum, first)) return Overlap::none;
    const auto [stride, most] = terms_[first];
    const int64_t least = divide_up(std::max<int64_t>(sum - reach_[first + 1], 0), stride);
    for (int64_t times = std::min(most, sum / stride); times >= least; --times) {
      if (++tries_ > most_tries) return Overlap::undecided;
      const Overlap rest = find(sum - times * stride, first + 1);
      if (rest != Overlap::none) return rest;
    }
    return Overlap::none;
  }

 private:
  /// The larger terms add up to a multiple of their common divisor, so the smaller ones have to
  /// supply at least the remainder.
  bool leaves_too_large_a_remainder(int64_t sum, int first) const {
    int64_t divisor = 0;
    for (int i = first; i < terms_.count() && divisor != 1; ++i) {
      divisor = std::gcd(divisor, terms_[i].stride);
      if (sum % divisor > reach_[i + 1]) return true;
    }
    return false;
  }

  Terms terms_;
  std::array<int64_t, (size_t{2} * max_rank) + 1> reach_;  // the largest sum from each term on
  int64_t tries_ = 0;
};

}  // namespace

Overlap find_overlap(const Tensor& a, const Tensor& b) {
  // Elements are aligned, so the narrower of the two can be the unit.
  const int unit = std::min(a.format.bytes(), b.format.bytes());
  const int a_units = a.format.bytes() / unit;
  const int b_units = b.format.bytes() / unit;
  Terms terms;
  terms.add_axes(a, a_units);
  terms.add_axes(b, b_units);
  SumSearch search(terms);
  // The wider element may be met at any of its units. As a term, they would hide common divisors.
  const int64_t distance = int64_t(b.last_byte() - a.first_byte()) / unit;
  for (int within = 0; within < std::max(a_units, b_units); ++within) {
    const Overlap overlap = search.find(distance - within);
    if (overlap != Overlap::none) return overlap;
  }
  return Overlap::none;
}

Overlap find_overlap_within(const Tensor& tensor) {
  for (int i = 0; i < tensor.rank(); ++i) {
    if (tensor.strides[i] == 0) return Overlap::found;
  }
  Terms axes;
  axes.add_axes(tensor, 1);
  // Two elements meet if moving one or more places along the first axis on which they differ is
  // undone by moves of either sign along the others. Adding `most` to those makes them positive.
  Terms others;
  int64_t reach = 0;
  for (int i = axes.count() - 1; i >= 0; --i) {
    const auto [stride, most] = axes[i];
    if (stride <= reach) {
      Terms terms = others;
      terms.add({stride, most - 1});
      const Overlap overlap = SumSearch(terms).find(reach - stride);
      if (overlap != Overlap::none) return overlap;
    }
    others.add({stride, 2 * most});
    reach += stride * most;
  }
  return Overlap::none;
}

}  // namespace nan8
