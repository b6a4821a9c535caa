// A pattern is a query together with the way its rows may be laid over a series.
#pragma once

#include <memory>
#include <span>

#include "core/search/query.hpp"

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
  // The frame of `window` that each row meets on the best way from its first frame to its last.
  virtual std::vector<Size> align(const Frames<T>& window, const T* surcharge) const = 0;
  // A rough figure, for sizing tasks.
  virtual double nanoseconds_per_frame() const {
    return 2 + 0.002 * static_cast<double>(query_.rows() * (query_.features() + 10) * sizeof(T));
  }

  const Query<T>& query() const { return query_; }

 private:
  Query<T> query_;
};

}  // namespace poseseek
