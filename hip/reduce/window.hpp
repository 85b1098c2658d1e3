/// A wave's search of a window: up to 2048 neighbouring elements, in any number of segments.
///
/// Each lane takes a run of neighbouring elements and marks its records, the elements that beat all
/// before them in both their segment and their run. One scan across the wave then tells each lane
/// the leader that its first segment had before its run. The winner of a segment is its last
/// record, unless that leader is as good. With runs of four, `|` before a segment and `*` a record:
///
///     lane 0           lane 1
///     |3* 1  |2* 7*    5* 6*  |4* 4
///
/// The second segment ends in lane 1, whose last record in it is 6; but the leader from lane 0
/// is 7.
#pragma once

#include "hip/reduce/reduction.hpp"
#include "hip/reduce/tuning.hpp"

namespace nan8::gpu_backend {

/// Places in a window count from its first element. A Leader's `at` counts from the share's origin.
template <class Bits, class Index>
class Window {
  using Key = typename Keys<Bits>::Key;
  static constexpr int n = pack_size<Bits>;

 public:
  /// A run's records are the bits of one word.
  static constexpr int most_packs = min_of(packs_in_flight<Bits>, 32 / n);

  /// `base` is where the window lies, counted from `origin`. A run has 2^`run_bits` elements.
  __device__ Window(const Reduction<Bits, Index>& r, const Keys<Bits>& keys, int run_bits,
                    Index origin, int base)
      : r_(r), keys_(keys), run_bits_(run_bits), origin_(origin), base_(base) {
    shared().starts[wave::lane()] = 0;
    wave::synchronize();
  }

  /// Starts the loads of the elements before `stop`. Other places get any element of the line.
  __device__ void load(int stop) {
    const Index first = origin_ + base_;
    const int last_run = max_of(stop - 1, 0) >> run_bits_;
    const int run = min_of(wave::lane(), last_run) << run_bits_;
    if (stride() == 1 && !gathers() && first >= 0 &&
        first + ((last_run + 1) << run_bits_) <= r_.segments.positions) {
      const Bits* from = r_.element(r_.x(), first + run);
      for_packs([&](int p) { packs_[p] = load_wide<n, Access::cached>(from + p * n); });
      return;
    }
    const int lowest = int(max_of<Index>(-first, 0));
    int place = run;
    for_packs([&](int p) {
      if (stop <= lowest) {
        packs_[p] = {};
        return;
      }
      packs_[p] = gather<n, Bits>(
          [&] { return element(base_ + min_of(max_of(place++, lowest), stop - 1)); });
    });
  }

  /// Any lane may mark any place, or the one just past the window.
  __device__ void mark_start(int place) const {
    atomicOr(&shared().starts[place >> run_bits_], top_bit >> within_run(place));
  }

  /// The best of a full window that lies inside one segment, which needs no records.
  __device__ Leader<Bits> best_of_all() const {
    auto best = Leader<Bits>::starting_at(run_start());
    for_packs([&](int p) { best.meet(keys_.of(packs_[p]), run_start() + p * n); });
    return wave::uniform(agree_on_best(best, wave::size));
  }

  /// Call this once all starts are marked. `open` leads the segment that the window begins inside.
  __device__ void find_records(Leader<Bits> open) const {
    wave::synchronize();
    const uint32_t starts = shared().starts[wave::lane()];
    uint32_t records = 0;
    const Key lowest = platform::opaque(Keys<Bits>::lowest);
    Key best = lowest;
    for_packs([&](int p) {
      const std::array<Key, n> keys = keys_.of(packs_[p]);
#pragma unroll
      for (int i = 0; i < n; ++i) {
        // This takes two instructions, where a test and a select take three.
        const Key restarts = platform::opaque(int32_t(starts << (p * n + i)) >> 31);
        best = (lowest & restarts) | (best & ~restarts);
        records = with_record(records, keys[i], best);
        best = max_of(best, keys[i]);
      }
    });
    records = records << (32 - (1 << run_bits_)) | starts | top_bit;
    shared().records[wave::lane()] = records;

    shared().leader_at[0] = open.at;
    shared().leader_at[wave::lane() + 1] = run_start() + last_record(records, (1 << run_bits_) - 1);

    // With the number of starts so far above the key, a plain maximum never looks past a start.
    const uint64_t up_to_this_lane = ~uint64_t{0} >> (63 - wave::lane());
    const auto earlier_starts = int(__popcll(wave::ballot(starts != 0) & up_to_this_lane));
    const Entry first = entry(0, open.key, 0);
    const Entry own = entry(earlier_starts, best, wave::lane() + 1);
    shared().before[0] = first;
    shared().before[wave::lane() + 1] = wave::running_maximum(max_of(first, own));
    wave::synchronize();
  }

  struct Winner {
    Leader<Bits> leader;
    Bits code;
  };

  /// The best of the places from `begin` to `end`, which hold no start but at `begin`, and at least
  /// one element. `begin` is -1 for the open segment.
  __device__ Winner best_of(int begin, int end) const {
    const int lane = (end - 1) >> run_bits_;
    const int run = lane << run_bits_;
    const uint32_t record = base_ + run + last_record(shared().records[lane], end - 1 - run);
    const Entry before = shared().before[lane];
    const bool began_earlier = begin < run;
    const uint32_t leader_at = shared().leader_at[~uint32_t(before) & number_mask];
    const uint32_t earlier = began_earlier ? leader_at : record;

    // Registers can't be indexed, so both elements come from the cache.
    const Bits record_code = *element(record);
    const Bits earlier_code = *element(earlier);
    const Key record_key = keys_.of(record_code);
    const Key earlier_key = StoredKey(before >> number_bits);
    if (began_earlier && earlier_key >= record_key) return {{earlier_key, earlier}, earlier_code};
    return {{record_key, record}, record_code};
  }

 private:
  /// What the scan compares. From the top it holds a number of starts, a key, and the complement of
  /// the leader's number, which is 0 for the open segment's and one more than its lane for a run's.
  using Entry = std::conditional_t<Keys<Bits>::are_narrow, int32_t,
                                   std::conditional_t<sizeof(Bits) == 4, int64_t, __int128>>;
  using StoredKey = std::conditional_t<Keys<Bits>::are_narrow, int16_t, Key>;
  static constexpr int number_bits = 7;
  static constexpr uint32_t number_mask = (1U << number_bits) - 1;

  /// A run's first element has the top bit, in `starts` and in `records`.
  static constexpr uint32_t top_bit = 1U << 31;

  struct Shared {
    Entry before[wave::size + 1];
    uint32_t starts[wave::size + 1];
    uint32_t records[wave::size];
    uint32_t leader_at[wave::size + 1];
  };

  static __device__ Shared& shared() {
    __shared__ Shared memory;
    return memory;
  }

  static __device__ Entry entry(int starts, Key key, int number) {
    return ((Entry{starts} << 8 * sizeof(StoredKey)) + key) << number_bits | (number_mask - number);
  }

  /// Shifts in a 1 if `key` beats `best`: the sign of their difference.
  static __device__ uint32_t with_record(uint32_t records, Key key, Key best) {
    if constexpr (sizeof(Bits) == 8) {
      return records << 1 | uint32_t{key > best};
    } else {
      return platform::shift_in_top_bit(
          records, Keys<Bits>::are_narrow ? best - key : platform::subtract_saturating(best, key));
    }
  }

  /// The last record at or before `place`, both within a run.
  static __device__ int last_record(uint32_t records, int place) {
    return place - platform::trailing_zeros(records >> (31 - place));
  }

  template <class F>
  __device__ void for_packs(F f) const {
    for_first<most_packs>(1 << (run_bits_ - bits_for(n)), f);
  }

  __device__ int within_run(int place) const { return place & ((1 << run_bits_) - 1); }
  __device__ uint32_t run_start() const { return base_ + (wave::lane() << run_bits_); }
  __device__ Index stride() const {
    return r_.is_compact ? 1 : Index(r_.job.line.axis[0].stride[ReduceJob::in_x]);
  }

  __device__ bool gathers() const { return !r_.is_compact && r_.gathers; }

  __device__ const Bits* element(uint32_t at) const {
    const Index position = origin_ + Index(at);
    return r_.element(r_.x(), gathers() ? r_.gathered_offset_of(position) : position * stride());
  }

  const Reduction<Bits, Index>& r_;
  const Keys<Bits>& keys_;
  int run_bits_;
  Index origin_;
  int base_;
  Pack<Bits, n> packs_[most_packs];
};

}  // namespace nan8::gpu_backend
