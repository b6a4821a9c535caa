// The cost tile: the weighted L1 distance of each query row to each frame of a tile.
//
// Query and series are centred on the query's mean and multiplied by the weights, after which
//   sum |q - x| = sum q + sum x - 2 sum min(q, x)
// takes two operations a value instead of three. All three sums add in feature order, so equal
// frames cost exactly 0, and a cost does not depend on its lane or on the instruction set.
//
// A value that the series lacks stands at the centre and adds its feature's charge. A value that
// the query lacks is left out of its row.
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
  const T* charge;     // already weighted
  T surcharge_weight;  // turns a distance into one row's cost
};

// Rows [0, features) hold the scaled values, and row `features` each frame's sum and charges.
// If `with_charges`, the next `features` rows hold each value's own charge, for a query with gaps.
template <class T>
struct ScaledTile {
  T* data;
  Size stride;
  bool with_charges;
};

template <class T>
struct QueryRows {
  Size count, features;
  const T* values;          // (count, features), scaled; 0 where missing
  const T* sums;            // (count)
  const Size* gap_offsets;  // (count + 1) into gap_features, or null if nothing is missing
  const Size* gap_features;
};

// With `fractions`, row r is compared with the point that share of the way back to the frame
// before; `steps` is a tile of (frame before - frame).
template <class T>
struct Blend {
  const T* fractions = nullptr;
  const T* steps = nullptr;
};

// Memory that the next tile will read. Fetching it during the arithmetic hides its latency.
struct Lookahead {
  const char* next = nullptr;
  const char* end = nullptr;
};

struct TileFaults {
  bool missing = false, infinite = false;
};

template <class T>
struct CostKernels {
  // `surcharge`, unless null, is added to each frame's costs.
  TileFaults (*scale)(const T* raw, Size raw_stride, const T* surcharge, Size count,
                      const FeatureScaling<T>& scaling, const ScaledTile<T>& tile);
  // Reads column -1 of each row, and leaves the row's last column there for the next tile.
  void (*steps)(T* tile, Size stride, Size rows, Size count, T* steps);
  void (*costs)(const QueryRows<T>& query, const ScaledTile<T>& tile, const Blend<T>& blend,
                Size count, T* costs, Size cost_stride, Lookahead& lookahead);
  // Sum of |a - b| over plain arrays.
  double (*l1)(const T* a, const T* b, Size count);
};

}  // namespace poseseek
