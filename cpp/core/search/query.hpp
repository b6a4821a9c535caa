// A query made ready for the cost tile (kernels/search/cost.hpp), and a series' tile beside it.
#pragma once

#include <limits>
#include <span>
#include <stdexcept>
#include <vector>

#include "core/search/gaps.hpp"
#include "core/search/tile.hpp"

namespace poseseek {

// A series lacks a value, and the query was given no missing costs.
struct GapWithoutCost : std::invalid_argument {
  GapWithoutCost() : std::invalid_argument("the series has missing values, which need a cost") {}
};

// The part of a query that a series has no features for, so that it is missing in every frame.
struct Lacking {
  double share = 0;  // of the query's weight, below 1; the features that are compared have the rest
  double distance = 0;  // what it adds to every window
};

// How a query's features count. The vectors have an entry for each feature.
struct Weighting {
  std::vector<double> weights;
  std::vector<double> missing_costs;  // if empty, a gap in the series throws GapWithoutCost
  // A distance is the sum of the costs, divided by the total weight of the query's values, times
  // this. With a bone's two values as a group, it is then a mean over frames and bones.
  Size values_per_group = 1;
  // Features from here on are rates, which rest at 0. The others are centred on the query's mean.
  Size first_motion = std::numeric_limits<Size>::max();
  // A rate adds stillness * (|query| - |series|), so moving too little costs more than too much.
  double stillness = 0;
  // Gaps and stillness add terms that cancel only to within rounding. Distances are then lowered
  // by this much, so that a copy is still at exactly 0.
  double slack = 0;
  // Once a frame lacks more than the `tolerated` share of what a row compares, further missing
  // costs count this many times more. A hidden limb then costs little, and an empty frame more than
  // any pose.
  double absence = 0, tolerated = 0.5;
  Lacking lacking = {};
};

// For each feature, the mean distance of its values from its centre; NaN if it has none.
std::vector<double> mean_deviations(const Frames<float>& frames, Size first_motion);

template <class T>
class Query {
 public:
  Query(const Frames<T>& frames, const Weighting& weighting);

  Size rows() const { return std::ssize(sums_); }
  Size features() const { return std::ssize(source_); }
  Size raw_features() const { return raw_features_; }  // including those without weight or values
  Size bias_rows() const { return gaps_.sets(); }
  bool allows_gaps() const { return allows_gaps_; }
  // Turns a sum of costs into a distance.
  T mean_factor() const { return mean_factor_; }
  // Every window has this much distance besides that of its features.
  double least_distance() const { return least_distance_; }

  FeatureScaling<T> scaling() const {
    return {features(),      source_.data(),       centre_.data(),
            weight_.data(),  missing_cost_.data(), 1 / (mean_factor_ * static_cast<T>(rows())),
            first_motion_,   stillness_,           bias_rows(),
            gaps_.offsets(), gaps_.features(),     tolerated_.data(),
            absence_};
  }
  QueryRows<T> block(Size first, Size count) const {
    return {count, features(), &values_[first * features()], &sums_[first],
            gaps_.of_rows() + first};
  }

  // For rough costs, which need features that are at most 8 in size, as a descriptor's are.
  T tick_step() const { return tick_step_; }
  // The most by which rough costs usually lower a distance.
  T rough_shortfall() const {
    return 2 * tick_step_ * static_cast<T>(rows() * features()) * mean_factor_;
  }
  std::vector<std::uint32_t> pairs_of_ticks() const;

  // Writes what each raw feature adds to a distance when `row` meets `frame`.
  void itemise(Size row, const T* frame, T* shares) const;

 private:
  void add_row(const T* frame, std::span<const Size> offsets);

  std::vector<Size> source_;
  GapSets gaps_;
  std::vector<T> centre_, weight_, missing_cost_, values_, sums_, tolerated_;
  T mean_factor_, stillness_, absence_;
  T tick_step_;
  double least_distance_;
  Size raw_features_, first_motion_ = 0;
  bool allows_gaps_;
};

// One thread's tile of the series, scaled for a query.
template <class T>
class CostTile {
 public:
  CostTile(const Query<T>& query, bool blended);

  // If `rough`, the tile's costs may be lower bounds.
  void load(const RawTile<T>& raw, Lookahead& lookahead, bool rough = false);
  // The costs of query rows [first, first + rows).
  void costs(Size first, Size rows, T* costs, Size stride, Lookahead& lookahead) const;
  // The costs of each of `rows`, in a tile that is `blended`.
  void costs(std::span<const BlendedRow<T>> rows, T* costs, Size stride,
             Lookahead& lookahead) const;
  // For each frame of a tile that is `blended`, the most by which a cost differs from the last's.
  void greatest_changes(T* changes) const {
    kernels_.greatest_changes(steps_.row(), steps_.stride(), query_.features(), query_.bias_rows(),
                              count_, changes);
  }
  // One frame's scaled values, and then its bias for each set of gaps.
  void copy_column(Size column, T* target) const {
    for (Size row = 0, rows = tile_rows(); row < rows; ++row)
      target[row] = values_.row(row)[column];
  }

 private:
  Size tile_rows() const { return query_.features() + query_.bias_rows(); }

  const CostKernels<T>& kernels_;
  const Query<T>& query_;
  bool blended_;
  Tile<T> values_, steps_;
  Size count_ = 0, pace_ = 0;
  bool had_gaps_ = false;
  Ticks<T> ticks_;  // of the tile that is loaded
  std::vector<std::uint32_t> query_ticks_;
};

}  // namespace poseseek
