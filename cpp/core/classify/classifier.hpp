// A fitted GestureClassifier: from clips to calibrated logits.
#pragma once

#include <cstdint>

#include "core/classify/describer.hpp"

namespace poseseek::classify {

// Some joints that are scored as one figure, such as a hand on a body.
struct Part {
  std::vector<Size> places;  // among a clip's joints; empty if the figure is the whole clip
  Figure figure;
  Bank bank;
  std::vector<float> weights, intercepts;  // (classes, features) and (classes)
};

// A kernel ridge that corrects the scores. python/poseseek/classify/gesture/calibration.py fits it.
struct Calibration {
  std::vector<float> landmarks, corrections;  // both (classes, landmarks)
  std::vector<Size> scarce;                   // for each class, whether it had few clips
  float gamma, sharpness;
};

struct Classifier {
  Size joints;
  std::vector<Part> parts;
  std::vector<float> shares;  // of each part in the blend
  Calibration calibration;

  Size classes() const { return std::ssize(calibration.scarce); }
  // Throws std::invalid_argument unless the parts fit one another.
  void check() const;
  // Writes (clips, classes).
  void logits(const Batch& batch, float* result, Execution& execution) const;
};

// From (parts, clips, classes) scores to (clips, classes). A part has no say in a clip in which it
// is not `seen`, which is (parts, clips).
void blend(const float* scores, std::span<const std::uint8_t> seen, std::span<const float> shares,
           Size classes, float* result);

// Adds one clip's corrections to its scores. The corrections have seen few clips of a scarce class,
// or none, and would vote it down. So it keeps at least its lead over the best of the others.
void correct(float* scores, const float* corrections, std::span<const Size> scarce);

// Whether a clip shows two or more of a part's joints. One would not be enough, since a hand may
// share its wrist with the body.
bool shows(const Clip& clip, std::span<const Size> places);

}  // namespace poseseek::classify
