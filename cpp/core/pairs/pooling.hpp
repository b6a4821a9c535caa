// Averages a recording's features over equal steps of time.
#pragma once

#include "core/search/motion.hpp"

namespace poseseek {

// A descriptor's features, and then the absolute value of each rate. A quick shake averages to
// nothing, but its absolute value does not.
inline Size pooled_features(const MotionDescriptor& descriptor) {
  return 2 * descriptor.features() - descriptor.pose_features();
}

// One thread's working memory.
class Pooler {
 public:
  explicit Pooler(const MotionDescriptor& descriptor);

  // Divides frames [start, stop) into `steps`, and writes (steps, pooled_features) means. A frame
  // counts in each step by the time that they share. A feature that a step never shows is NaN.
  void pool(const Joints& joints, Size start, Size stop, Size steps, float* means,
            Execution& execution);

 private:
  void add(const float* frame, float share);
  void finish_step(float* means);

  Size features_, pose_features_;
  std::unique_ptr<Describer> describer_;
  std::vector<float> frames_, sums_, magnitudes_, seen_;
};

}  // namespace poseseek
