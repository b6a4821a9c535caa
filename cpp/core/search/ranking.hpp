// The best disjoint matches in a collection, handed out in order.
//
// The rule is greedy: take all windows by rising distance, and keep each that shares no frame with
// one already kept. To follow it without holding every distance, recordings are cut into cells. A
// scan keeps only each cell's least distance, and a cell is scanned again, and kept open, once
// its turn comes. A cell may also start from a lower bound, and is then scanned only if that bound
// comes up.
//
// An elastic scan gives only the best window for each end. Once a match is kept, the frames after
// it are scanned afresh, so that a repetition which follows at once can start where it stops.
#pragma once

#include <array>
#include <map>
#include <queue>
#include <stdexcept>

#include "core/search/scanner.hpp"

namespace poseseek {

struct Recording {
  Joints joints;
  Size plan;
  // Where it starts among the frames that the ranking's lower bounds cover.
  Size first_frame = 0;
};

// The windows of a recording that end in frames [first, stop), and a lower bound on their
// distances.
struct BoundedStretch {
  Size recording, first, stop;
  float bound;
};

// A recording holds a coordinate that is infinite, or too large to compute with.
struct RecordingOverflow : std::overflow_error {
  explicit RecordingOverflow(Size index)
      : std::overflow_error("recording " + std::to_string(index) + " has an infinite coordinate"),
        recording(index) {}
  Size recording;
};

class Ranking {
 public:
  // The recordings and bounds must outlive the ranking. `bounds`, if any, come from lower_bounds,
  // and may cover only the first frames. Frames whose bound is above `limit` are never scanned, so
  // `take` must not be asked for greater distances.
  Ranking(std::vector<Plan> plans, std::vector<Recording> recordings,
          std::span<const float> bounds = {},
          double limit = std::numeric_limits<double>::infinity());
  // Ranks only the windows that end in these stretches, or just before them.
  Ranking(std::vector<Plan> plans, std::vector<Recording> recordings,
          std::span<const BoundedStretch> stretches);
  ~Ranking();

  // The next `count` matches, or fewer if no more have a distance of at most `max_distance`.
  std::vector<Window> take(Size count, double max_distance, Execution& execution);

  // The frames whose joints have been read so far, as (recording, first, stop).
  std::vector<std::array<Size, 3>> frames_read() const;

 private:
  struct PlanSizes {
    Size shortest, longest;
    double nanoseconds_per_frame;
  };
  // A cell's place in a queue. None of its windows ranks before `window`.
  struct Entry {
    Window window;
    Size cell;
    bool operator>(const Entry& other) const { return window > other.window; }
  };
  using Queue = std::priority_queue<Entry, std::vector<Entry>, std::greater<>>;

  // Fills sizes_, and throws unless the recordings suit their plans.
  void measure_plans();
  // Queues the cells that have a lower bound above 0. `take` begins by scanning the others.
  void queue_bounded();
  const PlanSizes& sizes(const Cell& cell) const {
    return sizes_[recordings_[cell.recording].plan];
  }
  // A cell for [first, stop), less the frames at either end whose bounds are above `limit`. It may
  // be empty.
  Cell trimmed(Size recording, Size first, Size stop, double limit) const;
  // Adds a cell that is trimmed to the ranking's own limit. Returns false if nothing was left.
  bool add_cell(Size recording, Size first, Size stop);
  // Trims a cell to the distance `likely`, and queues the ends that it loses as cells of their own.
  void narrow(Size cell, double likely);
  // `cells` must rise. Sets their least distances, and opens them if `open`. If `rough`, closed
  // cells get close lower bounds instead, which serve as well to tell when each must be opened.
  void scan(std::span<const Size> cells, bool open, Execution& execution, bool rough = false);
  // Scans the cells with the lowest bounds, as many as seem needed for `count` more matches.
  void refine(Size count, double max_distance, Execution& execution);
  Entry lowest_in(Size cell) const;
  // Drops an open cell's windows that overlap new matches, and queues its best remaining one.
  void queue_open(Size cell, Execution& execution);
  bool overlaps_kept(const Window& window) const;

  std::vector<Plan> plans_;
  std::vector<PlanSizes> sizes_;
  std::vector<Recording> recordings_;
  std::span<const float> bounds_;
  double limit_;
  std::vector<Cell> cells_;
  bool started_ = false;
  // A cell moves through these in turn: only a lower bound is known, then its least distance, then
  // all its distances.
  Queue bounded_, closed_, open_;
  std::vector<float> refined_;  // the least distances that refine has found
  struct Kept {
    Size start, number;
  };
  std::map<std::pair<Size, Size>, Kept> kept_;  // by recording and stop
  std::vector<std::unique_ptr<Scanner>> scanners_;
};

}  // namespace poseseek
