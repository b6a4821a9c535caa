// Memory that the next tile will read. Fetching it during the arithmetic hides its latency.
#pragma once

#include "kernels/isa.hpp"

namespace poseseek {

// The memory is a grid of equal runs of bytes. Contiguous frames are one run, and an array that is
// stored feature by feature has a run for each.
struct Lookahead {
  const char* first = nullptr;
  Size run_bytes = 0, runs = 0;
  // Run r begins at first + r % inner_runs * inner_stride + r / inner_runs * outer_stride.
  Size inner_runs = 1, inner_stride = 0, outer_stride = 0;

  Size begun = 0;                              // the runs that fetching has reached
  const char *next = nullptr, *end = nullptr;  // what is left of the last of those

  [[gnu::always_inline]] Size bytes_left() const {
    return (runs - begun) * run_bytes + (end - next);
  }
};

// Fetches a little of a Lookahead at each turn of a loop. Asking in a burst would fill the queue of
// cache misses and stall the arithmetic. It keeps its place in registers until it is destroyed.
class Fetcher {
 public:
  static constexpr Size kMostPace = 128;

  // `pace` is the bytes for each turn.
  [[gnu::always_inline]] Fetcher(Lookahead& ahead, Size pace)
      : ahead_(ahead), next_(ahead.next), end_(ahead.end), pace_(pace) {}
  [[gnu::always_inline]] ~Fetcher() { ahead_.next = next_; }

  [[gnu::always_inline]] void turn() {
    if (next_ >= end_) {
      if (ahead_.begun >= ahead_.runs) return;
      const Size run = ahead_.begun++;
      next_ = ahead_.first + run % ahead_.inner_runs * ahead_.inner_stride +
              run / ahead_.inner_runs * ahead_.outer_stride;
      end_ = ahead_.end = next_ + ahead_.run_bytes;
    }
    __builtin_prefetch(next_, 0, 2);
    __builtin_prefetch(next_ + pace_ / 2, 0, 2);
    next_ += pace_;
  }

 private:
  Lookahead& ahead_;
  const char *next_, *end_;
  Size pace_;
};

}  // namespace poseseek
