/// What XLA calls to run any operation: on the CPU in nan8._cpu, and on a GPU in nan8._gpu.
///
/// The custom call has the attributes `arguments` (see words.hpp) and `operation`, a name. Its
/// operands are the arrays that were given. Its results are the operation's, then an updated array,
/// which XLA keeps in its operand's place, and last the workspace, if there is one.
#pragma once

#include "python/src/jax/xla.hpp"
#include "python/src/operations/operation.hpp"

namespace nan8::xla {

/// XLA may record this one in a HIP graph.
Failure* queue(CallFrame* frame) noexcept;

/// For a call that waits for the GPU, as one that checks its offsets does.
Failure* queue_and_wait(CallFrame* frame) noexcept;

const binding::Operation& operation_named(std::string_view name);

}  // namespace nan8::xla
