/// maximum, minimum and clamp. Types of up to 32 bits are handled a word at a time, and those of 64
/// bits by the portable rules.
#include "hip/elementwise/map.hpp"
#include "hip/elementwise/packed_clamp.hpp"
#include "hip/elementwise/word_min_max.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {
namespace {

using rules::Extreme;

/// Calls `f` with a value of the class of word_min_max.hpp for this format and policy.
template <class F>
void with_words(const rules::Format& format, NanPolicy nan, F f) {
  const bool ignores = nan == NanPolicy::ignore;
  if (format.bytes() == 1) return f(ByteWords(format, nan));
  if (format.bytes() == 2) {
    if (!format.is_float()) return f(IntegerWords<uint16_t>(format));
    return ignores ? f(HalfWords<true>(format)) : f(HalfWords<false>(format));
  }
  if (!format.is_float()) return f(IntegerWords<uint32_t>(format));
  return ignores ? f(Float32Words<true>{}) : f(Float32Words<false>{});
}

template <int Inputs, class Rule>
void map_64_bits(const nan8_context& context, const MapOperands& operands, const Rule& rule,
                 const rules::Format& format) {
  using Guard = rules::Quiet<uint64_t>;
  const EachElement<uint64_t, rules::Guarded<Rule, Guard>> guarded{{rule, Guard(format)}};
  map<uint64_t, uint64_t, Inputs>(context, operands, guarded);
}

}  // namespace

void run(const nan8_context& context, const PickJob& job) {
  const rules::Order& order = job.order;
  if (order.format.bytes() == 8) {
    return map_64_bits<2>(context, job.operands, rules::Pick<uint64_t>(order), order.format);
  }
  with_words(order.format, order.nan, [&]<class Words>(const Words& words) {
    using Bits = typename Words::Bits;
    if (order.extreme == Extreme::max) {
      map<Bits, Bits, 2>(context, job.operands, PickWords<Words, Extreme::max>{words});
    } else {
      map<Bits, Bits, 2>(context, job.operands, PickWords<Words, Extreme::min>{words});
    }
  });
}

void run(const nan8_context& context, const ClampArraysJob& job) {
  if (job.format.bytes() == 8) {
    const rules::PickTwice<uint64_t> clamp(job.format, job.nan);
    return map_64_bits<3>(context, job.operands, clamp, job.format);
  }
  with_words(job.format, job.nan, [&]<class Words>(const Words& words) {
    using Bits = typename Words::Bits;
    map<Bits, Bits, 3>(context, job.operands, ClampWords<Words>{words});
  });
}

void run(const nan8_context& context, const ClampJob& job) {
  with_width(job.format.bytes(), [&]<class Bits>(Bits) {
    const rules::Clamp<Bits> clamp(job.format, job.nan, Bits(job.lo), Bits(job.hi));
    if constexpr (sizeof(Bits) <= 2) {
      map<Bits, Bits>(context, job.operands, PackedClamp<Bits>(clamp, job.format));
    } else {
      map<Bits, Bits>(context, job.operands, EachElement<Bits, rules::Clamp<Bits>>{clamp});
    }
  });
}

}  // namespace nan8::gpu_backend
