// An elastic scan for frames that come one at a time.
//
// One frame would fill one lane of a tile, so here the lanes run along the query's rows: the cost
// kernel gets the frame as its query and the query as its tile. The results are the scan's, bit
// for bit.
#pragma once

#include "core/search/elastic.hpp"

namespace poseseek {

class ElasticStream {
 public:
  explicit ElasticStream(const Elastic<float>& elastic);

  void restart();
  // Takes a tile, whose columns are then given to `advance` in turn.
  void load(const RawTile<float>& raw);
  void advance(Size column);

  // Of the best window that ends at the latest frame.
  float distance() const { return ages_[0].total[rows_ - 1] * query_.mean_factor(); }
  Size elapsed() const { return static_cast<Size>(ages_[0].elapsed[rows_ - 1]); }
  // The least distance so far among the paths that are past a quarter of the query, not yet at its
  // end, and at least `least_elapsed` frames old.
  float best_unfinished(Size least_elapsed) const;

 private:
  const CostKernels<float>& cost_kernels_;
  const WindowKernels<float>& window_kernels_;
  const Query<float>& query_;
  Size rows_, most_;  // the latter is the longest step from one row to the next
  Size stays_ = 0;    // the most steps of 0 that can follow one another
  CostTile<float> frames_;
  Tile<float> query_tile_, steps_, paths_, scratch_;
  std::vector<float> frame_;
  std::vector<PathRow<float>> ages_;  // the paths that end at this frame, the one before, ...
};

}  // namespace poseseek
