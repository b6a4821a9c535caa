// GestureClassifier's features: pooled filters and Gaussian embeddings over a clip's channels.
#pragma once

#include <span>

#include "core/classify/figure.hpp"
#include "core/classify/track.hpp"

namespace poseseek::classify {

// Blocks of filters over standardised channels. The first `gaussians` blocks each give the matrix
// logarithm of the second moments of their first `order` responses, and the others are pooled.
struct Bank {
  std::vector<float> centres, gains;  // of the first channels, which are all that it reads
  std::vector<Index> starts;          // (blocks + 1): where each block's terms begin
  std::vector<Index> offsets;         // these three as in Block
  std::vector<float> weights, floors;
  Size gaussians, order;
  float ridge;    // added to the moments' diagonal
  bool mirrored;  // whether the features of the clip's mirror image follow its own

  Size blocks() const { return std::ssize(starts) - 1; }
  Size features_per_side() const;
  Size features() const { return (mirrored ? 2 : 1) * features_per_side(); }
  void check(Size measured) const;
};

// Writes (clips, channels, kSamples), not standardised.
void measure(const Figure& figure, const Batch& batch, float* channels, Execution& execution);

// Writes (clips, features) or, given weights of (outputs, features), (clips, outputs).
void describe(const Figure& figure, const Bank& bank, const Batch& batch,
              std::span<const float> weights, float* result, Execution& execution);

}  // namespace poseseek::classify
