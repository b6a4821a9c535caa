// An index's coarse level: codes (code_cost.hpp) pooled over time and then product-quantised.
//
// A few planes make a subspace. For each pooled frame and subspace, four bits name the nearest of
// 16 centroids. A query row's cost at each centroid fits one 16-byte table, so a byte shuffle looks
// up a vector of pooled frames at once.
//
// A coarse tile has kPhases rows of kColumns, and pooled frame t is in column t / kPhases of phase
// t % kPhases. So a step back in time is mostly a step to another row, with no shift of the lanes.
#pragma once

#include "kernels/search/code_cost.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {

inline constexpr Size kCentroids = 16, kMostSubspacePlanes = 3;
inline constexpr Size kPhases = 8, kColumns = 64, kCoarseTileFrames = kPhases * kColumns;
// A section has centroids of its own, which are trained on nothing but its pooled frames.
inline constexpr Size kSectionTiles = 16, kSectionFrames = kSectionTiles * kCoarseTileFrames;

// The byte of a pooled frame in a tile. Two phases alternate, so that 16-bit lanes part them.
[[gnu::always_inline]] constexpr Size place_in_tile(Size frame) {
  return frame % kPhases / 2 * 2 * kColumns + frame / kPhases * 2 + frame % 2;
}

struct QuantiseKernels {
  // Means of a multiple of 64 pairs; `means` may be `codes`. One is missing only if both are.
  void (*pool_pairs)(const Code* codes, Size pairs, Code* means);
  // Trains centroids, (planes, kCentroids), on the first `frames` of `pooled`, which is
  // (planes, kSectionFrames). Names the nearest one for all kSectionFrames. `scratch` holds
  // kSectionFrames floats.
  void (*quantise)(const Code* pooled, const float* weights, Size planes, Size frames,
                   float* scratch, Code* centroids, std::uint8_t* nearest);
};

// Most sums are plain ones, which processors do twice as fast as those that saturate. These limits
// keep them from overflowing.
inline constexpr Size kSummedTables = 3, kTopEntry = 255 / kSummedTables;
inline constexpr Size kMostCoarseRows = 64, kTopCoarseCost = 2 * 255, kTopCoarsePenalty = 255;
inline constexpr Size kLongestCoarseStep = kPhases;

// A feature that a query compares. Weighted and centred, a centroid's value is
// offset + factors[0] * its code in planes[0] + factors[1] * its code in planes[1].
struct CoarseFeature {
  Size planes[2];
  float factors[2], offset;
  float missing_cost, stillness;
};

// A subspace that a query compares. Features that it does not use are all zeros.
struct CoarseSubspace {
  Size number;
  CoarseFeature features[kMostSubspacePlanes];
};

// One row's side of a subspace. Its entry for a centroid is `constant`, plus the sum over the
// features of factor * (|value - the centroid's| + the centroid's missing cost and stillness).
struct CoarseTerm {
  float values[kMostSubspacePlanes], factors[kMostSubspacePlanes], constant;
};

// In the subspaces from `first_steady` on, the query hardly changes. Their costs are looked up only
// once, in the mean of the rows' tables, which takes the place of the first row's. Both counts are
// multiples of kSummedTables. A last row, after `rows`, sums the missing costs alone.
struct CoarseRows {
  Size rows, planes, first_steady, subspace_count;
  const CoarseSubspace* subspaces;
  const CoarseTerm* terms;  // (subspace_count, rows)
  float missing_factor;     // from missing costs to the last row's units
  // What a sum of that row exceeds `tolerated` by is added to the others `absence` times.
  Level tolerated, absence;
};

// Rows of costs are (kPhases, stride) each, with `margin` columns from earlier tiles to their left.
struct CoarseCosts {
  Level* costs;
  Size rows, stride, margin;
};

struct CoarseKernels {
  // Writes a section's (rows + 1, subspace_count, kCentroids) costs, and returns whether a centroid
  // lacks a feature. `scratch` has a float for each of the centroids' codes.
  bool (*fill_tables)(const CoarseRows& query, const Code* centroids, float* scratch,
                      std::uint8_t* tables);
  // The costs of a tile, which is (subspaces / 2, kCoarseTileFrames) bytes. `scratch` has
  // half as many for each compared subspace.
  void (*costs)(const CoarseRows& query, const std::uint8_t* tables, bool gaps,
                const std::uint8_t* tile, const std::uint8_t* next_tile, std::uint8_t* scratch,
                const CoarseCosts& costs);
  // These two write the least total of the windows that end in each column.
  // `tails` are (rows, kPhases) vectors of the widest instruction set: the last totals so far.
  void (*best_paths)(const CoarseCosts& costs, const StepRange<Level>* steps, Level* tails,
                     Level* least);
  // `offsets` are (slopes, rows, kPhases): those of the costs that a window ending in a phase adds.
  void (*least_slope)(const CoarseCosts& costs, const Size* offsets, Size slopes, Level* least);
};

}  // namespace poseseek
