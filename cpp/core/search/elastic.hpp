// Elastic matching: from one query row to the next, the series advances by a bounded step.
//
// The bounds on a whole window's length are shared out over the rows, so the pace is bounded in
// every phase, every path has a legal length, and the dynamic programme finds the best one.
#pragma once

#include <vector>

#include "core/search/pattern.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {

template <class T>
class Elastic : public Pattern<T> {
 public:
  // `times` rise from 0: where each row falls, in frames of the series, at the query's own pace.
  // A window that is stretched evenly to twice that length, or to half, has about `penalty` added
  // to its distance.
  Elastic(Query<T> query, std::span<const double> times, Size shortest, Size longest,
          double penalty);

  // Its scans give one WindowRow, and take any number of frames at a time.
  std::unique_ptr<Scan<T>> scan() const override;
  Size shortest() const override { return shortest_; }
  Size longest() const override { return longest_; }
  Alignment<T> align(const Frames<T>& window, const T* bridge_costs) const override;
  RowPlacements<T> placements() const override { return {{}, steps_}; }

  // steps()[i] leads from row i to row i + 1.
  const std::vector<StepRange<T>>& steps() const { return steps_; }

 private:
  Size shortest_, longest_;
  std::vector<StepRange<T>> steps_;
};

}  // namespace poseseek
