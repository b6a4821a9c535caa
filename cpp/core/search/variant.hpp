// A variant is one example as it is compared: plain or mirrored, and on the recordings' skeleton.
#pragma once

#include "core/search/descriptor.hpp"
#include "core/search/pattern.hpp"

namespace poseseek {

// A counter-example's label. A match is dropped if a nearer match of one covers at least half of
// it.
inline constexpr Size kCounterExample = -1;

class Variant {
 public:
  // `poses` are the example's, and need not be kept. They last `seconds`, and `fps` is the rate of
  // the recordings.
  Variant(std::shared_ptr<const Pattern<float>> pattern, const Joints& poses,
          std::vector<Size> compared_joints, Lacking lacking, double seconds, double fps,
          Size label, bool is_mirrored);

  const std::shared_ptr<const Pattern<float>>& pattern() const { return pattern_; }
  const Lacking& lacking() const { return lacking_; }
  // In a search this numbers the example, and in a Spotter the gesture.
  Size label() const { return label_; }
  bool is_mirrored() const { return is_mirrored_; }
  // Of a match at the example's own pace.
  double usual_frames() const { return seconds_ * fps_; }

  // Of a match of so many frames. 2 is twice as fast as the example.
  double speed(Size frames) const { return seconds_ / (static_cast<double>(frames) / fps_); }
  // The share of the compared joints that both the example and the window have, at an even pace.
  double coverage(const Joints& window) const;

 private:
  std::shared_ptr<const Pattern<float>> pattern_;
  std::vector<Size> compared_joints_;
  Lacking lacking_;
  double seconds_, fps_;
  Size label_, frames_;
  bool is_mirrored_;
  std::vector<bool> missing_;  // (frames, compared joints), or empty if the example has no gap
};

}  // namespace poseseek
