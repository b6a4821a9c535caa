// A cell is a stretch of a recording, and stands for all the windows that end in it. A closed cell
// knows only their least distance. An open one holds every distance, so the best can be picked.
#pragma once

#include <compare>
#include <memory>
#include <vector>

#include "core/search/pattern.hpp"

namespace poseseek {

// Members are in the order of ranking: ties go to the earlier recording, start and end.
struct Window {
  float distance;
  Size recording, start, stop, pattern;

  auto operator<=>(const Window&) const = default;
};

class OpenCell {
 public:
  // For the windows whose last frame is in [first, stop).
  OpenCell(Size recording, Size first, Size stop)
      : recording_(recording), first_(first), width_(stop - first) {}

  // Stores one pattern's distances for frames [frame, frame + count). Patterns must come in the
  // same order for every tile. Scanning frames again overwrites their distances.
  void keep(Size pattern, std::span<const WindowRow<float>> rows, Size frame, Size count);
  // Drops the windows that share a frame with [start, stop). An elastic scan keeps only the best
  // window for each end, so an end after `stop` that lost its window may have a worse one that is
  // still free. Returns the frame up to which the caller must scan again to find those.
  Size exclude(Size start, Size stop);
  // Its distance is infinite if no window is left.
  Window best() const;

 private:
  struct Row {
    Size pattern, length;  // the length is 0 if it varies from window to window
    Size offset;  // of its distances in values_; with a varying length, `elapsed` follows them
  };

  Size start_of(const Row& row, Size column) const;

  Size recording_, first_, width_;
  std::size_t next_row_ = 0;
  std::vector<Row> rows_;
  std::vector<float> values_;
};

struct Cell {
  Size recording, first, stop;  // its windows' last frames are in [first, stop)
  float least;                  // a lower bound until `scanned`
  bool scanned;
  std::unique_ptr<OpenCell> open;
  Size matches_seen = 0;  // the matches whose frames it has already excluded
};

}  // namespace poseseek
