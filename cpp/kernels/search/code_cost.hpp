// The cost tile (cost.hpp) for features that are stored as bytes, in whole numbers.
//
// Planes are taken four at a time, so that a minimum and a dot product with the weights handle a
// byte in every lane. All that a cost needs is a weighted sum of minima:
//   sum |q - x| = sum q + sum x - 2 sum min(q, x)
// where a plane that the row leaves out has q = 0, and sum x is the sum of minima with 255.
#pragma once

#include <cstdint>

#include "kernels/isa.hpp"

namespace poseseek {

using Code = std::uint8_t;
// Costs and their sums. They saturate, which only lowers a bound.
using Level = std::uint16_t;
inline constexpr double kTopLevel = 65535;

// Codes are stored in chunks of (planes, kChunkFrames), so a place is one short read. Costs are
// made for a tile of kCodeFrames at a time, whose chunks may come from anywhere.
inline constexpr Size kChunkFrames = 64, kTileChunks = 4, kCodeFrames = kTileChunks * kChunkFrames;
inline constexpr Code kMissingCode = 255;
inline constexpr Size kGroupPlanes = 4;
inline constexpr int kTopCodeWeight = 64;

// Groups go from light to heavy. Light ones have finer weights, and the sum so far is shifted
// right by `coarser` before a group whose weights are less fine.
struct PlaneGroup {
  std::int32_t offsets[kGroupPlanes];  // from a chunk's first plane
  std::uint8_t weights[kGroupPlanes];
  // A missing code stands at the centre, and adds its missing cost.
  Code centres[kGroupPlanes], missing_costs[kGroupPlanes];
  int coarser;
};

struct CodeRows {
  Size count;
  const Code* values;          // (count, groups, kGroupPlanes)
  const std::int32_t* starts;  // (count), what each row's sum starts from
};

// Row r costs (bias - its sum of minima) >> shift. The bias holds all that depends on the frame
// alone, and there is one for each set of planes that rows leave out.
//
// Biases are made from `bias_terms`: extra rows, whose sums of minima come from the same loop. Bias
// b adds factors[t] * (the sum of term t) for t in [first_term[b], first_term[b + 1]). Its first
// term is also applied to the frame's missing costs.
struct CodeRowsAndBiases {
  const PlaneGroup* groups;
  Size group_count;
  CodeRows rows, bias_terms;
  const Size* set_of_row;
  Size sets;
  const Size* first_term;
  const float* factors;
  int shift;
  // The offsets of all planes that it reads, in order.
  const std::int32_t* planes;
  Size plane_count;

  // The vectors of working memory that `costs` needs.
  [[gnu::always_inline]] Size scratch_vectors() const {
    return 4 * (2 * group_count + 2 * bias_terms.count + sets);
  }
};

struct CodeCostKernels {
  // The costs of the first kTileChunks of `chunks`, side by side. Each points to its first plane.
  // As many more must follow, and are fetched meanwhile.
  void (*costs)(const Code* const* chunks, const CodeRowsAndBiases& query, std::int32_t* scratch,
                Level* costs, Size cost_stride);
};

}  // namespace poseseek
