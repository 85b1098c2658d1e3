/// Which AMD GPUs a build's code runs on, by the rules of LLVM's target IDs.
///
/// An ID is a processor and then its features, such as gfx942:sramecc+:xnack-. Code that leaves a
/// feature out runs with it on or off. A generic processor stands for a family of chips.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

namespace nan8::gpu_backend {
namespace chips {

inline constexpr std::pair<std::string_view, std::string_view> families[] = {
    {"gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"},
    {"gfx9-4-generic", "gfx942 gfx950"},
    {"gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013"},
    {"gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"},
    {"gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"},
    {"gfx12-generic", "gfx1200 gfx1201"},
    {"gfx12-5-generic", "gfx1250"}};

using Words = std::vector<std::string_view>;

inline Words split(std::string_view text, std::string_view separator) {
  Words words;
  for (size_t end = 0; end != std::string_view::npos;) {
    end = text.find(separator);
    words.push_back(text.substr(0, end));
    if (end != std::string_view::npos) text.remove_prefix(end + separator.size());
  }
  return words;
}

inline bool holds(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

inline Words chips_of(std::string_view processor) {
  for (const auto& [generic, members] : families) {
    if (generic == processor) return split(members, " ");
  }
  return {processor};
}

inline bool runs_on(const Words& code, const Words& gpu) {
  return holds(chips_of(code[0]), gpu[0]) &&
         std::all_of(code.begin() + 1, code.end(),
                     [&](std::string_view feature) { return holds(gpu, feature); });
}

}  // namespace chips

/// `built` is a list such as "gfx942:xnack-, gfx11-generic", and `gpu` the ID that HIP reports.
inline bool has_code_for(std::string_view built, std::string_view gpu) {
  const chips::Words targets = chips::split(built, ", ");
  return std::any_of(targets.begin(), targets.end(), [&](std::string_view target) {
    return chips::runs_on(chips::split(target, ":"), chips::split(gpu, ":"));
  });
}

}  // namespace nan8::gpu_backend
