// A query made ready for the cost tile (kernels/search/cost.hpp), and a series' tile beside it.
#pragma once

#include <span>
#include <stdexcept>
#include <vector>

#include "core/search/tile.hpp"

namespace poseseek {

// A series lacks a value, and the query has no charges to put in its place.
struct UnchargedGap : std::invalid_argument {
  UnchargedGap() : std::invalid_argument("the series has missing values, which need a charge") {}
};

template <class T>
class Query {
 public:
  // `weights` and `charges` have an entry for each feature; with no charges, a gap in the series
  // throws UnchargedGap. A distance is a sum of costs divided by the weight of the values that the
  // query has, times `values_per_group`, which makes it a mean over frames and bones.
  Query(const Frames<T>& frames, std::span<const double> weights, std::span<const double> charges,
        Size values_per_group);

  Size rows() const { return static_cast<Size>(sums_.size()); }
  Size features() const { return static_cast<Size>(source_.size()); }
  Size raw_features() const { return raw_features_; }  // with those that do not count
  bool has_gaps() const { return !gap_features_.empty(); }
  bool charges_gaps() const { return charges_gaps_; }
  // Turns a sum of costs into a distance.
  T mean_factor() const { return mean_factor_; }

  FeatureScaling<T> scaling() const {
    return {features(),     source_.data(), centre_.data(),
            weight_.data(), charge_.data(), 1 / (mean_factor_ * static_cast<T>(rows()))};
  }
  QueryRows<T> block(Size first, Size count) const {
    return {count,
            features(),
            values_.data() + first * features(),
            sums_.data() + first,
            has_gaps() ? gap_offsets_.data() + first : nullptr,
            gap_features_.data()};
  }

 private:
  std::vector<Size> source_, gap_offsets_, gap_features_;
  std::vector<T> centre_, weight_, charge_, values_, sums_;
  T mean_factor_;
  Size raw_features_;
  bool charges_gaps_;
};

// One thread's tile of the series, scaled for a query.
template <class T>
class CostTile {
 public:
  CostTile(const Query<T>& query, bool blended);

  void load(const RawTile<T>& raw);
  // The costs of query rows [first, first + rows); `fractions` as in Blend, for those rows.
  void costs(Size first, Size rows, const T* fractions, T* costs, Size stride,
             Lookahead& lookahead) const;

 private:
  Size tile_rows() const { return query_.features() * (query_.has_gaps() ? 2 : 1) + 1; }
  ScaledTile<T> scaled() const { return {values_.row(), values_.stride(), query_.has_gaps()}; }

  const CostKernels<T>& kernels_;
  const Query<T>& query_;
  bool blended_;
  Tile<T> values_, steps_;
  Size count_ = 0;
};

}  // namespace poseseek
