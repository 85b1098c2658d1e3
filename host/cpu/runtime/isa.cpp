#include "host/cpu/runtime/isa.hpp"

#include <hwy/targets.h>

#include "host/api/checks/refusal.hpp"
#include "host/plan/backends.hpp"

namespace nan8::cpu_backend {
namespace {

struct InstructionSet {
  const char* name;
  int64_t highway_target;
};

constexpr InstructionSet instruction_sets[] = {
    {"best", 0},        {"portable", 0},       {"NEON", HWY_NEON},
    {"AVX2", HWY_AVX2}, {"AVX-512", HWY_AVX3}, {"AVX-512 VBMI", HWY_AVX3_DL}};

bool is_usable(nan8_isa isa) {
  static const int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  const int64_t target = instruction_sets[isa].highway_target;
  return (usable & target) == target;
}

}  // namespace

Isa best_isa() {
  static const Isa best = [] {
    nan8_isa isa = NAN8_ISA_AVX512_VBMI;
    while (!is_usable(isa)) --isa;
    return Isa(isa);
  }();
  return best;
}

void check(const nan8_context& context) {
  if (context.isa != NAN8_ISA_BEST && !is_usable(context.isa)) {
    refuse(NAN8_UNAVAILABLE, "this CPU, or this build, lacks ", instruction_sets[context.isa].name);
  }
}

}  // namespace nan8::cpu_backend
