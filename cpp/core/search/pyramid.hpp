// The temporal pyramid: windows of fixed lengths, each resampled evenly to the query's rows.
#pragma once

#include <vector>

#include "core/search/pattern.hpp"

namespace poseseek {

template <class T>
class Pyramid final : public Pattern<T> {
 public:
  // Its scans give a WindowRow for each length, in order. Every tile but the last must hold whole
  // vectors of frames, as those of for_tiles do.
  Pyramid(Query<T> query, std::vector<Size> lengths, bool linear);

  std::unique_ptr<Scan<T>> scan() const override;
  Size shortest() const override { return std::ranges::min(lengths_); }
  Size longest() const override { return std::ranges::max(lengths_); }
  Alignment<T> align(const Frames<T>& window, const T* bridge_costs) const override;
  RowPlacements<T> placements() const override;
  double nanoseconds_per_frame() const override {
    return Pattern<T>::nanoseconds_per_frame() * (linear_ ? 1 + 0.5 * lengths_.size() : 1.0);
  }

  const std::vector<Size>& lengths() const { return lengths_; }
  bool linear() const { return linear_; }
  // The frame of a window that a query row meets: the nearest or, if linear, the next one.
  Size offset(Size length, Size row) const;

 private:
  std::vector<Size> lengths_;
  bool linear_;
};

}  // namespace poseseek
