// A pattern is a query together with the rule for which frames of a window its rows may meet.
//
// A row is one frame of the query's features. A window is a run of a recording's frames that could
// be a match. The two kinds of pattern are Pyramid and Elastic.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/search/query.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {

// The distances of the windows that end at each frame of a tile; infinite where none fits.
template <class T>
struct WindowRow {
  const T* distance;
  const T* elapsed;  // each window's last frame minus its first, or null if all have `length`
  Size length;
};

// One thread's pass of a pattern along a series. A distance depends only on the frames of its
// window, not on where tiles or passes begin, so equal windows tie exactly.
template <class T>
class Scan {
 public:
  virtual ~Scan() = default;
  // Forgets earlier frames. Without `with_starts`, the rows' `elapsed` mean nothing.
  virtual void restart(bool with_starts) = 0;
  // Takes the next frames. The rows hold until the next call.
  virtual std::span<const WindowRow<T>> advance(const RawTile<T>& raw, Lookahead& lookahead) = 0;
  // While this is set, distances may come out a little too low, which is quicker (rough costs in
  // kernels/search/cost.hpp).
  void set_rough(bool rough) { rough_ = rough; }
  // About how much too low the last tile's distances were, if by more than rough costs make them.
  virtual T shortfall() const { return 0; }

 protected:
  bool rough() const { return rough_; }

 private:
  bool rough_ = false;
};

// Every way in which a pattern's rows can meet the frames of a window. It is all that an index
// needs, besides the query, to bound the distances (bound.hpp). At most one list is filled.
template <class T>
struct RowPlacements {
  // For windows of fixed lengths: (lengths, rows), the frames from a row to its window's end.
  std::vector<Size> frames_to_end;
  // For elastic windows: steps[i] leads from row i to row i + 1.
  std::vector<StepRange<T>> steps;

  bool empty() const { return frames_to_end.empty() && steps.empty(); }
};

// The best way through a window, from its first frame to its last.
template <class T>
struct Alignment {
  std::vector<Size> frames;  // the one that each row meets
  T distance;
};

template <class T>
class Pattern {
 public:
  explicit Pattern(Query<T> query) : query_(std::move(query)) {}
  virtual ~Pattern() = default;

  virtual std::unique_ptr<Scan<T>> scan() const = 0;
  // The frames in the shortest and in the longest window.
  virtual Size shortest() const = 0;
  virtual Size longest() const = 0;
  // Throws unless the pattern has windows of this length.
  virtual Alignment<T> align(const Frames<T>& window, const T* bridge_costs) const = 0;
  // Empty if a distance is not a sum of the costs of rows against single frames. An index then has
  // no bound for the pattern, and scans every frame.
  virtual RowPlacements<T> placements() const = 0;
  // A rough figure, for sizing tasks.
  virtual double nanoseconds_per_frame() const {
    return 2 + 0.002 * static_cast<double>(query_.rows() * (query_.features() + 10) * sizeof(T));
  }

  const Query<T>& query() const { return query_; }

 private:
  Query<T> query_;
};

}  // namespace poseseek
