#include "core/pairs/pooling.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

namespace poseseek {

Pooler::Pooler(const MotionDescriptor& descriptor)
    : features_(descriptor.features()),
      pose_features_(descriptor.pose_features()),
      describer_(descriptor.describer()),
      frames_(kTileFrames * features_),
      sums_(features_),
      magnitudes_(features_),
      seen_(features_) {}

void Pooler::add(const float* frame, float share) {
  float *const sums = sums_.data(), *const magnitudes = magnitudes_.data();
  float* const seen = seen_.data();
  for (Size f = 0; f < features_; ++f) {
    // Masking the bits, unlike a condition, lets the compiler use vectors.
    const std::uint32_t mask = -static_cast<std::uint32_t>(frame[f] == frame[f]);
    const auto unless_missing = [mask](float value) {
      return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & mask);
    };
    const float value = unless_missing(share * frame[f]);
    sums[f] += value;
    magnitudes[f] += std::abs(value);
    seen[f] += unless_missing(share);
  }
}

void Pooler::finish_step(float* means) {
  // What was never seen becomes 0 / 0, which is NaN.
  for (Size f = 0; f < features_; ++f) means[f] = sums_[f] / seen_[f];
  float* const magnitudes = means + features_ - pose_features_;
  for (Size f = pose_features_; f < features_; ++f) magnitudes[f] = magnitudes_[f] / seen_[f];
  for (std::vector<float>* sums : {&sums_, &magnitudes_, &seen_}) std::ranges::fill(*sums, 0.0f);
}

void Pooler::pool(const Joints& joints, Size start, Size stop, Size steps, float* means,
                  Execution& execution) {
  const auto from_tile = kernels<LayoutKernels<float>>().from_tile;
  // Time is counted in whole ticks: a frame lasts `steps` of them, and a step `frames`.
  const Size frames = stop - start;
  Size left_of_step = frames;
  for_tiles(start, stop, 0, [&](Size first, Size count) {
    if (first > start) execution.checkpoint();
    const RawTile<float> tile = describer_->describe(joints, first, count);
    from_tile(tile.values, tile.stride, features_, count, frames_.data());
    for (Size frame = 0; frame < count; ++frame) {
      for (Size left_of_frame = steps; left_of_frame > 0;) {
        const Size ticks = std::min(left_of_frame, left_of_step);
        add(&frames_[frame * features_], static_cast<float>(ticks));
        left_of_frame -= ticks;
        if ((left_of_step -= ticks) > 0) continue;
        finish_step(means);
        means += 2 * features_ - pose_features_;
        left_of_step = frames;
      }
    }
  });
}

}  // namespace poseseek
