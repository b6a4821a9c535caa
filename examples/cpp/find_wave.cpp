// Finds a wave in the joints of a synthetic arm, with the core alone: no Python is involved.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

#include "core/search/motion.hpp"
#include "core/search/ranking.hpp"

using namespace poseseek;

namespace {

constexpr double kFps = 30;
enum Joint : Size { shoulder, elbow, wrist, kJoints };
constexpr Bone kBones[] = {{shoulder, elbow}, {elbow, wrist}};

// Appends frames of (joint, xyz) in which the arm rises by `height` radians, waves and falls.
void perform(std::vector<float>& joints, Size frames, float height) {
  constexpr float kPi = std::numbers::pi_v<float>;
  for (Size frame = 0; frame < frames; ++frame) {
    const float phase = static_cast<float>(frame) / static_cast<float>(frames);
    const float upper = height * std::sin(kPi * phase);
    const float lower = upper * (1.5f + 0.3f * std::sin(6 * kPi * phase));
    const float x = std::sin(upper), y = -std::cos(upper);
    joints.insert(joints.end(), {0, 0, 0, x, y, 0, x + std::sin(lower), y - std::cos(lower), 0});
  }
}

// A view of `groups` times `values` numbers a frame. The last three fields are its strides.
Frames<float> view(const std::vector<float>& data, Size groups, Size values) {
  const Size width = groups * values;
  return {data.data(), std::ssize(data) / width, groups, values, width, values, 1};
}

// Says what is compared: here each bone's direction and velocity.
std::shared_ptr<MotionDescriptor> arm_descriptor() {
  MotionRecipe recipe;
  for (Size joint = 0; joint < kJoints; ++joint) recipe.points.push_back({joint, joint});
  GroupRecipe& arm = recipe.groups.emplace_back();
  for (const Bone& bone : kBones) arm.size_bones.push_back({bone.start, bone.end, 1});
  for (const Quantity quantity : {Quantity::direction, Quantity::velocity}) {
    for (const Bone& bone : kBones) {
      recipe.measurements.push_back(
          {quantity, bone.start, bone.end, 0, 2, {Component::up, Component::horizontal}});
    }
  }
  const JointLayout layout{.joints = kJoints,
                           .up = {.dimensions = 3, .axis = 1, .sign = 1},
                           .longest_bridge = 4,
                           .cost_if_bridged = std::vector<float>(kJoints, 0)};
  return std::make_shared<MotionDescriptor>(layout, recipe, kFps);
}

// Matches the query at anything from twice to half its speed.
std::shared_ptr<Pattern<float>> pattern_of(const Frames<float>& query,
                                           const MotionDescriptor& descriptor,
                                           Execution& execution) {
  const Size features = descriptor.features();
  std::vector<float> described(query.count * features), bridge_costs(query.count);
  descriptor.describe(query, 0, query.count, described.data(), bridge_costs.data(), execution);
  const std::vector<double> weights(features, 1), missing_costs(features, 1);
  return motion_pattern(descriptor, view(described, features, 1), weights, missing_costs, kFps,
                        query.count / 2, query.count * 2);
}

}  // namespace

int main() {
  std::vector<float> query, recording;
  perform(query, 60, 1.5f);
  perform(recording, 100, 0);
  perform(recording, 60, 1.45f);  // frames 100 to 160
  perform(recording, 140, 0);
  perform(recording, 45, 1.6f);  // frames 300 to 345, faster and higher
  perform(recording, 100, 0);

  Execution execution;  // on the default number of threads
  const auto descriptor = arm_descriptor();
  const Plan plan{descriptor, {pattern_of(view(query, kJoints, 3), *descriptor, execution)}};
  Ranking ranking({plan}, {{.joints = view(recording, kJoints, 3), .plan = 0}});
  const std::vector<Window> matches = ranking.take(2, INFINITY, execution);
  for (const Window& match : matches) {
    std::printf("frames %td to %td, distance %.3f\n", match.start, match.stop, match.distance);
  }
  const bool found = matches.size() == 2 && std::abs(matches[0].start - 100) <= 5 &&
                     std::abs(matches[1].start - 300) <= 5;
  return found ? 0 : 1;
}
