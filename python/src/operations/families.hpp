/// Each operation is one function in its family's file. Its parameter types give its signature.
/// Saved PyTorch programs depend on those names and on their order, so a new parameter goes at the
/// end, as `Added`.
#pragma once

#include "python/src/operations/operation.hpp"

namespace nan8::binding {

std::span<const Operation> elementwise_operations();
std::span<const Operation> quantize_operations();
std::span<const Operation> reduce_operations();

}  // namespace nan8::binding
