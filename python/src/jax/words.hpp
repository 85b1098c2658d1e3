/// An operation's arguments as 64-bit words, which a compiled XLA program holds as an attribute.
///
/// Each argument is its number of words and then those, or -1 for None. An array is its dtype and
/// rank, since its data and extents come as an operand. So `argmax(x, None, "ignore", False,
/// "int32")` of a float32 matrix is
///
///     2 NAN8_FLOAT32 2    -1    1 NAN8_NAN_IGNORE    1 0    1 NAN8_INT32
///
/// Exported programs hold these words too, so the format must stay readable.
#pragma once

#include <vector>

#include "python/src/jax/xla.hpp"
#include "python/src/operations/operation.hpp"

namespace nan8::xla {

void append_words(const binding::Argument& argument, std::vector<int64_t>& words);

/// Reads the arguments back in order. They point into the words and the operands.
class WordReader {
 public:
  WordReader(std::span<const int64_t> words, std::span<const Buffer* const> operands)
      : words_(words), operands_(operands) {}

  /// Past the last word it gives None, for the parameters that are newer than the program.
  binding::Argument next(binding::Kind kind);

  bool is_finished() const { return words_.empty(); }

 private:
  std::span<const int64_t> words_;
  std::span<const Buffer* const> operands_;
};

/// Without x64, JAX has no int64, and holds one as two 32-bit halves along a further, last axis.
/// So `rank` may be one less than the buffer's.
inline nan8_tensor view_of(const Buffer& buffer, nan8_dtype dtype, int32_t rank) {
  return {buffer.data, dtype, rank, buffer.shape, nullptr};
}

}  // namespace nan8::xla
