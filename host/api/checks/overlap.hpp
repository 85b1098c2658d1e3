/// Decides whether strided tensors share memory.
#pragma once

#include "host/api/checks/tensor.hpp"

namespace nan8 {

/// The question is NP-complete, so the search has a limit, and is `undecided` if it gets there.
/// Slices, transposes and broadcasts of one array take a few iterations.
enum class Overlap : uint8_t { none, found, undecided };

/// Whether some byte belongs to both. Neither is empty.
Overlap find_overlap(const Tensor& a, const Tensor& b);

/// Whether two elements of a tensor that isn't empty have one address.
Overlap find_overlap_within(const Tensor& tensor);

}  // namespace nan8
