// The windows that end within one stretch of a recording, kept so that the best can be picked.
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

  // Takes a tile's rows, which must come in the same order for every tile. A later pass replaces
  // what an earlier one gave.
  void keep(Size pattern, std::span<const WindowRow<float>> rows, Size frame, Size count);
  // Drops the windows that share a frame with [start, stop). Where an elastic window that ends
  // later is dropped, another could take its place: returns the frame after the last such end.
  Size exclude(Size start, Size stop);
  // Its distance is infinite if no window is left.
  Window best() const;

 private:
  struct Row {
    Size pattern, length;  // a length of 0 means that `elapsed` follows the distances
    Size offset;
  };

  Size start_of(const Row& row, Size column) const;

  Size recording_, first_, width_;
  std::size_t next_row_ = 0;
  std::vector<Row> rows_;
  std::vector<float> values_;
};

struct Cell {
  Size recording, first, stop;  // the last frames of its windows
  float least;                  // a lower bound until `scanned`
  bool scanned;
  std::unique_ptr<OpenCell> open;
  Size matches_seen = 0;  // how many had been kept when it last gave way to matches
};

}  // namespace poseseek
