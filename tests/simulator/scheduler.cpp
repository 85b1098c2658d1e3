#include "tests/simulator/scheduler.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <numeric>
#include <random>
#include <vector>

namespace simulator {
namespace {

using boost::context::fiber;

enum class State : uint8_t { ready, at_exchange, at_barrier, finished };

struct Lane {
  fiber self;
  fiber scheduler;
  State state = State::ready;
  int value = 0;  // brought to an exchange, or a barrier's vote
  int line = 0;
};

std::minstd_rand random_bits;  // NOLINT(bugprone-random-generator-seed): runs must repeat

std::vector<uint32_t> shuffled(uint32_t count) {
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random_bits);
  return order;
}

class Workgroup {
 public:
  Workgroup(uint32_t size, const std::function<void()>& body)
      : lanes_(size), lane_order_(shuffled(target.wave_size)) {
    static const boost::context::pooled_fixedsize_stack stacks(256 << 10);
    for (Lane& lane : lanes_) {
      lane.self = fiber(std::allocator_arg, boost::context::pooled_fixedsize_stack(stacks),
                        [this, &lane, &body](fiber&& scheduler) {
                          lane.scheduler = std::move(scheduler);
                          for (; !closing_; park(State::finished)) body();
                          return std::move(lane.scheduler);
                        });
    }
  }

  Workgroup(const Workgroup&) = delete;
  Workgroup& operator=(const Workgroup&) = delete;

  ~Workgroup() {
    closing_ = true;
    for (uint32_t i = 0; i < lanes_.size(); ++i) resume(i);
  }

  void run() {
    for (Lane& lane : lanes_) lane.state = State::ready;
    const uint32_t waves = (lanes_.size() + target.wave_size - 1) / target.wave_size;
    do {
      for (const uint32_t wave : shuffled(waves)) run_wave(wave * target.wave_size);
    } while (open_barrier());
  }

  int barrier(bool vote, int line) {
    running_->line = line;
    park(State::at_barrier, vote ? 1 : 0);
    return votes_;
  }

  const Wave& exchange(int value) {
    park(State::at_exchange, value);
    return wave_;
  }

 private:
  void park(State state, int value = 0) {
    Lane& lane = *running_;
    lane.state = state;
    lane.value = value;
    lane.scheduler = std::move(lane.scheduler).resume();
  }

  void resume(uint32_t thread) {
    running_ = &lanes_[thread];
    threadIdx = {thread, 0, 0};
    running_->self = std::move(running_->self).resume();
  }

  void run_wave(uint32_t first) {
    do {
      for (const uint32_t i : lane_order_) {
        if (first + i < lanes_.size() && lanes_[first + i].state == State::ready) resume(first + i);
      }
      wave_.active = 0;
      for (uint32_t i = 0; i < lane_order_.size(); ++i) {
        if (first + i < lanes_.size() && lanes_[first + i].state == State::at_exchange) {
          wave_.active |= uint64_t{1} << i;
          wave_.value[i] = lanes_[first + i].value;
          lanes_[first + i].state = State::ready;
        } else {
          wave_.value[i] = int(garbage());
        }
      }
    } while (wave_.active != 0);
  }

  /// False if every lane has finished.
  bool open_barrier() {
    const Lane first = {{}, {}, lanes_[0].state, 0, lanes_[0].line};
    votes_ = 0;
    for (Lane& lane : lanes_) {
      if (lane.state != first.state ||
          (lane.state == State::at_barrier && lane.line != first.line)) {
        std::fprintf(stderr, "simulator: lanes diverge at the barriers on lines %d and %d\n",
                     first.line, lane.line);
        std::abort();
      }
      votes_ += lane.value;
      lane.state = State::ready;
    }
    return first.state == State::at_barrier;
  }

  std::vector<Lane> lanes_;
  std::vector<uint32_t> lane_order_;
  Lane* running_ = nullptr;
  Wave wave_{};
  int votes_ = 0;
  bool closing_ = false;
};

Workgroup* running_workgroup = nullptr;

}  // namespace

static std::vector<uint8_t> shared_memory;

void* launch_shared_memory() { return shared_memory.data(); }

void run_grid(dim3 grid, dim3 workgroup, size_t shared_bytes, const std::function<void()>& lane) {
  static std::mutex device;
  const std::scoped_lock lock(device);
  femode_t callers_mode;  // a GPU has a floating-point mode of its own
  fegetmode(&callers_mode);
  fesetmode(FE_DFL_MODE);
  gridDim = grid;
  blockDim = workgroup;
  shared_memory = std::vector<uint8_t>(shared_bytes);  // of the exact size, for AddressSanitizer
  std::ranges::generate(shared_memory, garbage);
  Workgroup lanes(workgroup.x, lane);
  running_workgroup = &lanes;
  for (const uint32_t index : shuffled(grid.x * grid.y * grid.z)) {
    blockIdx = {index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y};
    lanes.run();
  }
  running_workgroup = nullptr;
  fesetmode(&callers_mode);
}

int barrier(bool vote, int line) { return running_workgroup->barrier(vote, line); }

const Wave& exchange(int value) { return running_workgroup->exchange(value); }

uint32_t garbage() { return uint32_t(random_bits() * 0x9e3779b9U); }

}  // namespace simulator
