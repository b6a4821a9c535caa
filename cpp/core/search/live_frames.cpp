#include "core/search/live_frames.hpp"

#include <cmath>

#include "core/coordinates.hpp"
#include "core/search/poses.hpp"

namespace poseseek {

LiveFrames::LiveFrames(const Descriptor& descriptor, Size history)
    : descriptor_(descriptor),
      values_per_frame_(descriptor.layout().joints * descriptor.layout().up.dimensions),
      history_(history + descriptor.context() + descriptor.layout().longest_bridge + 2),
      describer_(descriptor.describer()) {
  // All the memory that pushing needs is taken now, unless the history is absurdly long. That
  // includes the describer's, which it takes at its first frame.
  constexpr Size kMostReserved = Size{1} << 23;
  const Size waiting = descriptor.context() + descriptor.layout().longest_bridge + 2;
  const Size frames = 2 * (history_ + kTileFrames) + waiting;
  poses_.reserve(std::min(frames * values_per_frame_, kMostReserved));
  ready_at_.reserve(kTileFrames + waiting);
  poses_.assign(values_per_frame_, NAN);
  describer_->describe(kept(), 0, 1);
  restart();
}

void LiveFrames::restart() {
  poses_.clear();
  ready_at_.clear();
  // A gap at the very start has nothing to be bridged from.
  missing_for_.assign(descriptor_.layout().joints, descriptor_.layout().longest_bridge + 1);
  kept_from_ = arrived_ = scanned_ = 0;
}

template <class T>
void LiveFrames::append(const Frames<T>& frames, Size first, Size count) {
  if (const Size old = scanned_ - history_ - kept_from_; old > history_ + kTileFrames) {
    poses_.erase(poses_.begin(), poses_.begin() + old * values_per_frame_);
    kept_from_ += old;
  }
  for (Size frame = first; frame < first + count; ++frame) {
    for_values(frames, frame, [&](double value) { poses_.push_back(value); });
    ++arrived_;
    // Frames in a gap that may yet be bridged have to wait for its end.
    Size waiting = 0;
    const double* pose = &poses_[poses_.size() - values_per_frame_];
    for (Size& run : missing_for_) {
      run = std::isnan(pose[0] + pose[1] + pose[frames.values - 1]) ? run + 1 : 0;
      if (run <= descriptor_.layout().longest_bridge) waiting = std::max(waiting, run);
      pose += frames.values;
    }
    const Size settled = arrived_ - waiting - descriptor_.context();
    ready_at_.resize(std::max(std::ssize(ready_at_), settled - scanned_), arrived_);
  }
}

void LiveFrames::push(const Joints& joints, Execution& execution, const Scan& scan) {
  descriptor_.check(joints, descriptor_.features());
  std::visit(
      [&](const auto& frames) {
        for (Size frame = 0; frame < frames.count; ++frame) {
          for_values(frames, frame, [](double value) {
            if (std::abs(value) > kLargestCoordinate) {
              throw std::overflow_error("a coordinate is infinite or too large");
            }
          });
        }
        for (Size first = 0; first < frames.count; first += kTileFrames) {
          if (first > 0) execution.checkpoint();
          append(frames, first, std::min(kTileFrames, frames.count - first));
          scan_ready(scan);
        }
      },
      joints);
}

void LiveFrames::finish(const Scan& scan) {
  ready_at_.resize(arrived_ - scanned_, arrived_);
  scan_ready(scan);
}

Frames<double> LiveFrames::kept() const {
  const JointLayout& layout = descriptor_.layout();
  return packed_frames(std::span(poses_), layout.joints, layout.up.dimensions);
}

void LiveFrames::scan_ready(const Scan& scan) {
  while (!ready_at_.empty()) {
    const Size count = std::min(kTileFrames, std::ssize(ready_at_));
    scan(describer_->describe(kept(), scanned_ - kept_from_, count));
    ready_at_.erase(ready_at_.begin(), ready_at_.begin() + count);
    scanned_ += count;
  }
}

std::span<const double> LiveFrames::poses(Size start, Size stop) const {
  return std::span(poses_).subspan((start - kept_from_) * values_per_frame_,
                                   (stop - start) * values_per_frame_);
}

}  // namespace poseseek
