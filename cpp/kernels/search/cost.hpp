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
#pragma once

#include "kernels/isa.hpp"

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
};

template <class T>
struct QueryRows {
  Size count, features;
  const T* values;     // (count, features), scaled
  const T* sums;       // (count)
  const Size* biases;  // (count), each row's bias row
};

// A scaled tile has a row for each feature and then the bias rows.
//
// With `fractions`, query row r is compared with the point that share of the way back to the frame
// before; `steps` is a tile of (frame before - frame).
template <class T>
struct ScaledTile {
  const T* values;
  Size stride;
  const T* fractions = nullptr;
  const T* steps = nullptr;
};

// Memory that the next tile will read. Fetching it during the arithmetic hides its latency.
struct Lookahead {
  const char* next = nullptr;
  const char* end = nullptr;
  Size pace = 128;  // bytes for each turn of the inner loop

  // Asking in a burst would fill the queue of cache misses and stall the arithmetic.
  [[gnu::always_inline]] void spread_over(Size rows, Size features, Size row_bytes) {
    const Size turns = (rows + 4) / 5 * features * ((row_bytes + 255) / 256);
    const Size even = (end - next) / (turns + 1) + 2;
    pace = even < 128 ? even : 128;
  }
};

struct TileFaults {
  bool missing = false, infinite = false;
};

template <class T>
struct CostKernels {
  // `bridge_costs`, unless null, is added to each frame's distance.
  TileFaults (*scale)(const T* raw, Size raw_stride, const T* bridge_costs, Size count,
                      const FeatureScaling<T>& scaling, T* tile, Size stride);
  // Reads column -1 of each row, and leaves the row's last column there for the next tile.
  void (*steps)(T* tile, Size stride, Size rows, Size count, T* steps);
  void (*costs)(const QueryRows<T>& query, const ScaledTile<T>& tile, Size count, T* costs,
                Size cost_stride, Lookahead& lookahead);
  // Sum of |a - b| over plain arrays.
  double (*l1)(const T* a, const T* b, Size count);
};

}  // namespace poseseek
