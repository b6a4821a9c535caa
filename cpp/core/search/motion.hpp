// The default method: the descriptor of pose and motion, and the pattern that matches it.
#pragma once

#include "core/search/descriptor.hpp"
#include "core/search/elastic.hpp"
#include "kernels/search/motion.hpp"

namespace poseseek {

struct GroupRecipe {
  std::vector<SizeBone> size_bones;
  Size heading_from = kNoPoint, heading_to = kNoPoint;
};

// What to measure on a skeleton. Measurements of pose must come before those of motion.
struct MotionRecipe {
  std::vector<Bone> points;
  std::vector<GroupRecipe> groups;
  std::vector<Measurement> measurements;
  // 2D joints lie on the ground, seen from above, instead of standing upright.
  bool from_above = false;
};

class MotionDescriptor final : public Descriptor {
 public:
  MotionDescriptor(JointLayout layout, MotionRecipe recipe, double fps);
  MotionDescriptor(const MotionDescriptor&) = delete;

  Size features() const override { return features_; }
  Size context() const override { return taps_.back().offset; }
  std::unique_ptr<Describer> describer() const override;

  Size pose_features() const { return pose_features_; }
  double fps() const { return fps_; }
  const MotionRecipe& recipe() const { return recipe_; }

 private:
  template <class T>
  class Worker;

  // How much of a point the measurements read.
  enum class PointUse : char { none, position, velocity };
  // The readings of one vector, as in Link.
  struct LinkRecipe {
    Size from, to, group;
    std::vector<Reading> readings;
  };

  // These fill the lists below with only what the features that are read need.
  void sort_readings_by_link();
  void find_what_is_read();

  MotionRecipe recipe_;
  double fps_;
  std::vector<Tap> taps_;
  std::vector<LinkRecipe> links_;
  std::vector<PointUse> point_uses_;
  std::vector<bool> groups_read_, joints_read_;
  Size features_ = 0, pose_features_ = 0;
};

// The method's settings; docs/methods.md says what each adds.
struct MotionSettings {
  // Moving less than the query costs 1 + this, and moving more 1 - this.
  double stillness = 0.5;
  // The power of the query's own variation in a feature by which that feature's weight grows.
  double emphasis = 0.6;
  double pace_penalty = 0.015;
  // For each feature, whether it describes a hand on a body; empty if none does. A frame that lacks
  // only those still has somebody in it.
  std::vector<bool> of_hands = {};
  Lacking lacking = {};
};

// All that a pattern is made from; see Query and Elastic.
struct PatternRecipe {
  std::vector<float> rows;  // (times, features)
  std::vector<double> times;
  Weighting weighting;
  Size shortest, longest;
  double pace_penalty;
};

// It keeps its recipe, so that it can be exported.
class MotionPattern final : public Elastic<float> {
 public:
  explicit MotionPattern(PatternRecipe recipe);

  const PatternRecipe& recipe() const { return recipe_; }

 private:
  PatternRecipe recipe_;
};

// The frames of an example that become the rows of its pattern.
std::vector<Size> motion_rows(Size frames, double fps);

// `described` are the example's features, as its `descriptor` gave them. `fps` is the frame rate of
// the recordings, and `shortest` and `longest` limit a match's length in their frames.
std::shared_ptr<MotionPattern> motion_pattern(const MotionDescriptor& descriptor,
                                              const Frames<float>& described,
                                              std::span<const double> weights,
                                              std::span<const double> missing_costs, double fps,
                                              Size shortest, Size longest,
                                              const MotionSettings& settings = {});

}  // namespace poseseek
