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
class Elastic final : public Pattern<T> {
 public:
  // `times` rise from 0: where each row falls, in frames of the series, at the query's own pace.
  // A window that is stretched evenly to twice that length, or to half, has about `penalty` added
  // to its distance.
  Elastic(Query<T> query, std::span<const double> times, Size shortest, Size longest,
          double penalty);

  // Its scans give one row, and take any number of frames at a time.
  std::unique_ptr<Scan<T>> scan() const override;
  Size shortest() const override { return shortest_; }
  Size longest() const override { return longest_; }
  std::vector<Size> align(const Frames<T>& window, const T* surcharge) const override;

  // steps()[i] leads from row i to row i + 1.
  const std::vector<StepRange<T>>& steps() const { return steps_; }

 private:
  Size shortest_, longest_;
  std::vector<StepRange<T>> steps_;
};

template <class T>
class ElasticScan final : public Scan<T> {
 public:
  explicit ElasticScan(const Elastic<T>& elastic);

  void restart(bool with_starts) override;
  std::span<const WindowRow<T>> advance(const RawTile<T>& raw, Lookahead& lookahead) override {
    return advance(raw, lookahead, kTileFrames);
  }
  // Paths may begin only in the tile's first `starts` columns.
  std::span<const WindowRow<T>> advance(const RawTile<T>& raw, Lookahead& lookahead, Size starts);

  // In the latest tile.
  PathRow<T> paths(Size row) const {
    return {totals_.row(row), with_starts_ ? elapsed_.row(row) : nullptr};
  }

 private:
  const WindowKernels<T>& kernels_;
  const Elastic<T>& elastic_;
  Size rows_, last_count_ = 0;
  bool with_starts_ = false;
  CostTile<T> tile_;
  Tile<T> totals_, elapsed_, distances_;
  WindowRow<T> window_;
};

}  // namespace poseseek
