// What a match's probability is judged from, besides its distance: how much the query moves, how
// far it is from an ordinary place in the match's recording, and where the match differs from it.
#pragma once

#include <array>

#include "core/search/descriptor.hpp"
#include "core/search/pattern.hpp"

namespace poseseek {

// Each is weighted as a distance is. Pose is measured from the query's mean, and rates from rest.
struct Variation {
  double pose = 0, rates = 0;  // mean absolute values
  double spread = 0;           // the root mean square, which is larger if few features move much
  double path = 0;             // the changes from each row to the next, added up
  double features = 0;         // how many of equal weight would average out as much noise
};

Variation variation_of(const Query<float>& query);

// Of the distances of some windows.
struct DistanceSums {
  double sum = 0, squares = 0;
  Size windows = 0, near = 0;
};

// A window against the query, without aligning them. Each feature has a mean and a standard
// deviation over time, and their differences are summed over the features in two ways. The root
// mean square exceeds the mean absolute value where a few features, such as one finger's, differ.
//
// The order is pose, then rates. Each has: the means' differences as a mean absolute value and as a
// root mean square, the same for the deviations, and the mean excess of the window's deviations.
using Differences = std::array<double, 10>;

// Measures stretches of recordings against one pattern, and keeps its working memory between them.
class Evidence {
 public:
  Evidence(std::shared_ptr<const Descriptor> descriptor,
           std::shared_ptr<const Pattern<float>> pattern);

  // Takes the best window that ends at each frame of each clip, and counts those below `near`.
  // Frames that show nobody are passed over.
  DistanceSums distance_sums(std::span<const Joints> clips, double near, Execution& execution);
  Differences differences(const Joints& joints, Size start, Size stop, Execution& execution);

 private:
  // Of each feature over time, centred and weighted as the query's values are.
  struct Moments {
    explicit Moments(Size features) : counts(features), sums(features), squares(features) {}

    // Takes the first so many features of one frame.
    void add(const float* values, const float* centres, const float* weights, Size features);
    void add(const Moments& other);
    float mean(Size feature) const { return sums[feature] / counts[feature]; }
    float deviation(Size feature) const;

    std::vector<float> counts, sums, squares;
  };

  // By the descriptor's features, and not only those that the query compares.
  Moments window_moments(const Joints& joints, Size start, Size stop, Execution& execution);

  std::shared_ptr<const Descriptor> descriptor_;
  std::shared_ptr<const Pattern<float>> pattern_;
  std::unique_ptr<Describer> describer_;
  std::unique_ptr<Scan<float>> scan_;
  Moments of_query_;
  std::vector<float> centres_, weights_;  // of the descriptor's features
  std::vector<float> frames_;             // a tile's features, one frame after another
};

}  // namespace poseseek
