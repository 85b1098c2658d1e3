/// Cuts the merge path into shares that take a thread about equally long.
#pragma once

#include "host/cpu/runtime/threads.hpp"
#include "host/plan/reduce/merge_path.hpp"

namespace nan8::cpu_backend {

struct Share {
  PathPoint from;
  PathPoint to;
};

/// Share number `index` of `shares`, if ending a segment costs as much as `end_cost` elements.
inline Share even_share(const Segments& segments, int64_t end_cost, int index, int shares) {
  const int64_t first = segments.start(0);
  // Another thread may have rewritten the offsets since their check, so none is trusted.
  const auto cost_before = [&](int64_t segment) {
    return max_of<int64_t>(segments.start(segment) - first, 0) + segment * end_cost;
  };
  const auto cut = [&](int part) {
    const int64_t cost = even_cut(cost_before(segments.count), part, shares);
    int64_t ended = 0;
    for (int64_t most = segments.count; ended < most;) {
      const int64_t middle = most - (most - ended) / 2;
      cost_before(middle) <= cost ? ended = middle : most = middle - 1;
    }
    const int64_t position = segments.on_line(segments.start(ended) + cost - cost_before(ended));
    return PathPoint{ended, min_of(position, segments.start(min_of(ended + 1, segments.count)))};
  };
  return {cut(index), cut(index + 1)};
}

}  // namespace nan8::cpu_backend
