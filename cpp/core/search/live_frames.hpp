// Describes frames that come a few at a time, each as soon as its features can no longer change.
//
// They are then those of the whole recording, however the stream is cut into chunks.
#pragma once

#include <functional>
#include <span>

#include "core/search/descriptor.hpp"

namespace poseseek {

class LiveFrames {
 public:
  // Gets the features of the frames from scanned() on.
  using Scan = std::function<void(const RawTile<float>&)>;

  // `poses` can look back `history` frames from scanned(). The descriptor must outlive this.
  LiveFrames(const Descriptor& descriptor, Size history);

  // Throws std::overflow_error, and takes none of the frames, if a coordinate is infinite.
  void push(const Joints& frames, Execution& execution, const Scan& scan);
  // Scans the frames that were still waiting for later ones.
  void finish(const Scan& scan);
  void restart();

  Size arrived() const { return arrived_; }
  Size scanned() const { return scanned_; }
  // During a scan: how many frames had arrived when this column of the tile became final.
  Size ready_at(Size column) const { return ready_at_[column]; }
  // (stop - start, joints, dimensions)
  std::span<const double> poses(Size start, Size stop) const;

 private:
  template <class T>
  void append(const Frames<T>& frames, Size first, Size count);
  Frames<double> kept() const;
  void scan_ready(const Scan& scan);

  const Descriptor& descriptor_;
  Size values_per_frame_, history_;
  std::unique_ptr<Describer> describer_;
  std::vector<double> poses_;      // frames [kept_from_, arrived_)
  std::vector<Size> missing_for_;  // for each joint, the frames since it was last seen
  std::vector<Size> ready_at_;     // for the frames from scanned_ on that are final
  Size kept_from_, arrived_, scanned_;
};

}  // namespace poseseek
