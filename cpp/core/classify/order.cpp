#include "core/classify/order.hpp"

#include <cmath>

namespace poseseek::classify {
namespace {

struct Travel {
  double distance = 0, steps = 0;
};

template <class T>
std::vector<Travel> travel_of_each_joint(const Frames<T>& frames) {
  std::vector<Travel> travel(frames.groups);
  for (Size frame = 1; frame < frames.count; ++frame) {
    for (Size joint = 0; joint < frames.groups; ++joint) {
      const T* const point =
          frames.data + frame * frames.frame_stride + joint * frames.group_stride;
      double square = 0;
      for (Size axis = 0; axis < frames.values; ++axis) {
        const T* const value = point + axis * frames.value_stride;
        square += std::pow(static_cast<double>(*value) - value[-frames.frame_stride], 2);
      }
      if (!std::isfinite(square)) continue;
      travel[joint].distance += std::sqrt(square);
      ++travel[joint].steps;
    }
  }
  return travel;
}

}  // namespace

Size liveliest_order(const Clip& clip, std::span<const Size> numbers) {
  const std::vector<Travel> joints =
      std::visit([](const auto& frames) { return travel_of_each_joint(frames); }, clip.joints);
  Size best = 0;
  std::vector<double> best_speeds, speeds(joints.size());
  for (Size order = 0; !joints.empty() && numbers.size() >= joints.size(); ++order) {
    std::vector<Travel> individuals(joints.size());  // there can be no more
    for (std::size_t joint = 0; joint < joints.size(); ++joint) {
      Travel& own = individuals.at(numbers[joint]);
      own = {own.distance + joints[joint].distance, own.steps + joints[joint].steps};
    }
    std::ranges::transform(individuals, speeds.begin(), [](const Travel& own) {
      return own.distance / std::max(own.steps, 1.0);
    });
    if (speeds > best_speeds) best = order, best_speeds = speeds;
    numbers = numbers.subspan(joints.size());
  }
  return best;
}

}  // namespace poseseek::classify
