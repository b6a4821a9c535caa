// A descriptor turns a recording's joints into features, a tile at a time, as they are searched.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "core/parallel.hpp"
#include "core/search/tile.hpp"
#include "kernels/search/bones.hpp"

namespace poseseek {

using Joints = std::variant<Frames<float>, Frames<double>>;

inline Size frame_count(const Joints& joints) {
  return std::visit([](const auto& frames) { return frames.count; }, joints);
}

// A view of frames [start, stop).
Joints slice(const Joints& joints, Size start, Size stop);
// Whether any value is missing.
bool has_gap(const Joints& joints);

inline Lookahead lookahead_at(const Joints& joints, Size first) {
  return std::visit([&](const auto& frames) { return lookahead_at(frames, first); }, joints);
}

// Weighting::slack for a descriptor's features. They are about 1 in size, so rounding changes their
// mean by less than this.
inline constexpr double kFeatureSlack = 1e-6;

// What a descriptor expects of its recordings, and how it treats their short gaps.
struct JointLayout {
  Size joints;
  UpAxis up;
  // A joint that is missing for at most this many frames moves straight across the gap.
  Size longest_bridge;
  // For each joint, what a frame in which it was bridged adds to a distance.
  std::vector<float> cost_if_bridged;
};

// One thread's working memory for a descriptor. Features are made in the joints' precision and
// compared in float32. A frame's features do not depend on the tile that it falls in.
class Describer {
 public:
  virtual ~Describer() = default;
  // Throws std::overflow_error at an infinite coordinate. The tile holds until the next call.
  RawTile<float> describe(const Joints& joints, Size first, Size count) {
    Lookahead none;
    return describe(joints, first, count, none);
  }
  // The same, which may fetch some of `lookahead` meanwhile.
  virtual RawTile<float> describe(const Joints& joints, Size first, Size count,
                                  Lookahead& lookahead) = 0;
};

class Descriptor {
 public:
  explicit Descriptor(JointLayout layout);
  virtual ~Descriptor() = default;

  virtual Size features() const = 0;
  // A frame's features depend on this many frames on either side, bridging aside.
  virtual Size context() const { return 0; }
  virtual std::unique_ptr<Describer> describer() const = 0;

  const JointLayout& layout() const { return layout_; }
  double nanoseconds_per_frame() const { return 0.3 * static_cast<double>(features()); }
  // Throws unless `joints` has this layout's joints and dimensions, and `features_read`, the number
  // that a pattern expects, is features().
  void check(const Joints& joints, Size features_read) const;
  // Frames [first, first + count) as contiguous (count, features) and (count) bridge costs.
  void describe(const Joints& joints, Size first, Size count, float* features, float* bridge_costs,
                Execution& execution) const;

 private:
  JointLayout layout_;
};

// The published descriptor: two features a bone.
std::unique_ptr<Descriptor> bone_descriptor(JointLayout layout, std::vector<Bone> bones);

}  // namespace poseseek
