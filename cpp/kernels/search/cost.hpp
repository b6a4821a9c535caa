// The cost tile: the weighted L1 distance of each query row to each frame of a tile.
//
// Query and series are centred and multiplied by the weights, after which
//   sum |q - x| = sum q + sum x - 2 sum min(q, x)
// takes two operations a value instead of three. All three sums add in feature order, so equal
// frames cost exactly 0, and a cost does not depend on its lane or on the instruction set.
//
// Whatever depends on the frame alone joins sum x in a bias row, and costs the inner loop nothing:
// - A value that the series lacks stands at the centre and adds its feature's missing cost.
// - A feature of motion is centred on rest and adds stillness * (|q| - |x|).
// - A value that the query lacks is +infinity, whose minimum with x is x. Rows that lack the same
//   features share a bias row which cancels those.
//
// Rough costs take half the work, and are lower bounds that fall only a little short. With
//   sum min(q, x) = sum x - sum max(x - q, 0)
// the last sum is taken in 16-bit ticks, two features to a 32-bit lane. The series is rounded down
// and the query up. That, a value beyond the ticks and a sum that overflows all only lower a cost.
#pragma once

#include <cstdint>

#include "kernels/search/lookahead.hpp"

namespace poseseek {

// Arrays have one entry for each feature that counts, that is, whose weight is above zero.
template <class T>
struct FeatureScaling {
  Size features;
  const Size* source;  // the feature's row in the raw tile
  const T* centre;
  const T* weight;
  const T* missing_cost;  // already weighted
  T bridge_cost_weight;   // turns a distance into one row's cost
  Size first_motion;
  T stillness;
  // Bias row b leaves out gap_features[gap_offsets[b]] up to gap_offsets[b + 1]; row 0 none.
  Size biases;
  const Size* gap_offsets;
  const Size* gap_features;
  // Missing costs beyond tolerated[bias row] count `absence` times more.
  const T* tolerated;
  T absence;
  bool expects_gaps = false;  // saves a first try that assumes there are none
};

// A scaled value v has the tick kZeroTick + v / step, within 0 to kTopTick.
inline constexpr std::int32_t kZeroTick = 1 << 15, kTopTick = (1 << 16) - 1;

template <class T>
struct Ticks {
  T step = 0;   // 0 for exact costs, which double always has
  T slack = 0;  // is taken off each rough cost, for the rounding errors of the exact one
  // (query rows, pairs of features), with the even feature in the low half.
  const std::uint32_t* query = nullptr;
};

template <class T>
struct QueryRows {
  Size count, features;
  const T* values;     // (count, features), scaled
  const T* sums;       // (count)
  const Size* biases;  // (count), each row's bias row
};

// A scaled tile has a row for each feature and then the bias rows. For rough costs, the first rows
// hold the ticks of pairs of features instead.
template <class T>
struct ScaledTile {
  const T* values;
  Size stride;
  Ticks<T> ticks = {};
  Size pace = 0;  // the bytes of the next tile to fetch for each feature and block of rows
};

// A query row that meets the point a `fraction` of the way from each frame back to the one before.
template <class T>
struct BlendedRow {
  T fraction;
  Size row;
};

struct TileFaults {
  bool missing = false, infinite = false;
};

template <class T>
struct CostKernels {
  // `bridge_costs`, unless null, is added to each frame's distance.
  TileFaults (*scale)(const T* raw, Size raw_stride, const T* bridge_costs, Size count,
                      const FeatureScaling<T>& scaling, const Ticks<T>& ticks, T* tile,
                      Size stride);
  // Reads column -1 of each row, and leaves the row's last column there for the next tile.
  void (*steps)(T* tile, Size stride, Size rows, Size count, T* steps);
  // From those steps, a limit on how much any row's cost changes with each.
  void (*greatest_changes)(const T* steps, Size stride, Size features, Size biases, Size count,
                           T* changes);
  void (*costs)(const QueryRows<T>& query, const ScaledTile<T>& tile, Size count, T* costs,
                Size cost_stride, Lookahead& lookahead);
  // The same for each of `rows`, where `steps` is a tile of (frame before - frame). Neighbours with
  // the same fraction share the work of blending.
  void (*blended_costs)(const QueryRows<T>& query, const BlendedRow<T>* rows, Size row_count,
                        const ScaledTile<T>& tile, const T* steps, Size count, T* costs,
                        Size cost_stride, Lookahead& lookahead);
  // Sum of |a - b| over plain arrays.
  double (*l1)(const T* a, const T* b, Size count);
};

}  // namespace poseseek
