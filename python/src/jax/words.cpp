#include "python/src/jax/words.hpp"

namespace nan8::xla {
namespace {

using binding::Kind;
using Words = std::vector<int64_t>;

constexpr int64_t none = -1;

Words words_of(const binding::Argument& argument) {
  if (const auto* array = std::get_if<nan8_tensor>(&argument)) return {array->dtype, array->rank};
  if (const auto* number = std::get_if<nan8_scalar>(&argument))
    return {number->dtype, number->value.int64};
  if (const auto* block = std::get_if<nan8_block>(&argument)) return {block->rows, block->columns};
  if (const auto* axes = std::get_if<binding::Shape>(&argument))
    return {axes->begin(), axes->end()};
  return {std::get<int64_t>(argument)};
}

template <class T>
std::span<T> take(std::span<T>& rest, size_t count) {
  const std::span<T> taken = rest.first(count);
  rest = rest.subspan(count);
  return taken;
}

}  // namespace

void append_words(const binding::Argument& argument, Words& words) {
  if (std::holds_alternative<binding::None>(argument)) return words.push_back(none);
  const Words own = words_of(argument);
  words.push_back(std::ssize(own));
  words.insert(words.end(), own.begin(), own.end());
}

binding::Argument WordReader::next(Kind kind) {
  const int64_t count = is_finished() ? none : take(words_, 1)[0];
  if (count == none) return {};
  const std::span<const int64_t> own = take(words_, count);
  switch (kind) {
    case Kind::array:
    case Kind::updated_array:
      return view_of(*take(operands_, 1)[0], nan8_dtype(own[0]), int32_t(own[1]));
    case Kind::number: return nan8_scalar{nan8_dtype(own[0]), {.int64 = own[1]}};
    case Kind::block: return nan8_block{own[0], own[1]};
    case Kind::axes: return own;
    default: return own[0];
  }
}

}  // namespace nan8::xla
