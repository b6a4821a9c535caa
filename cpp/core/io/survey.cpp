#include "core/io/survey.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "core/io/positions.hpp"

namespace poseseek {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

// The mean of the values that are not missing; NaN if none is.
struct Mean {
  double sum = 0, weights = 0;

  void add(double value, double weight = 1) {
    if (!std::isnan(value)) sum += weight * value, weights += weight;
  }
  double value() const { return sum / weights; }
};

void check_point(const StridedPoints& joints, Size point) {
  if (point < 0 || point >= joints.points) throw std::invalid_argument("there is no such point");
}

// The step that spreads about `count` samples over the frames.
Size step_for(Size frames, Size count) { return std::max<Size>(1, frames / count); }

double distance(const StridedPoints& joints, Size frame, Size from, Size to) {
  return poseseek::distance(position(joints, frame, from), position(joints, frame, to));
}

// Of the values that are not missing; NaN if none is.
double median(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return kMissing;
  const auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Visits the whole points of a few frames, or of more if those have none. Gives their number.
template <class Visit>
Size visit_some_points(const StridedPoints& joints, Visit visit) {
  check_dimensions(joints);
  Size visited = 0;
  for (const Size count : {4, 256}) {
    for (Size frame = 0; frame < joints.frames; frame += step_for(joints.frames, count)) {
      for (Size point = 0; point < joints.points; ++point) {
        const Vector at = position(joints, frame, point);
        if (!std::isnan(at[0] + at[1] + at[2])) visit(at), ++visited;
      }
    }
    if (visited) break;
  }
  return visited;
}

// The mean distance between any two points, in a few frames that show some.
double mean_separation(const StridedPoints& joints, Size step) {
  Mean separation;
  for (Size frame = 0; frame < joints.frames;) {
    const double before = separation.weights;
    for (Size from = 0; from < joints.points; ++from)
      for (Size to = 1; to < joints.points; to += 2)
        separation.add(distance(joints, frame, from, to));
    frame += separation.weights > before ? 8 * step : step;
  }
  return separation.weights ? separation.value() : 0;
}

}  // namespace

bool depth_is_void(const StridedPoints& joints) {
  if (joints.dimensions == 2) return false;
  Vector low{kInfinity, kInfinity, kInfinity}, high{-kInfinity, -kInfinity, -kInfinity};
  visit_some_points(joints, [&](const Vector& at) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], at[axis]);
      high[axis] = std::max(high[axis], at[axis]);
    }
  });
  const double width = std::max(high[0] - low[0], high[1] - low[1]);
  return high[2] - low[2] < 0.02 * width && std::max(high[0], high[1]) > 30;
}

bool is_normalised(const StridedPoints& joints) {
  std::array<Size, 2> inside{}, positive{};
  const Size count = visit_some_points(joints, [&](const Vector& at) {
    for (int axis = 0; axis < 2; ++axis) {
      inside[axis] += at[axis] > 0.1 && at[axis] < 1.5;
      positive[axis] += at[axis] > 0;
    }
  });
  return 10 * std::ranges::min(inside) > 6 * count && 10 * std::ranges::min(positive) > 9 * count;
}

std::pair<Size, double> prominence(const StridedPoints& joints) {
  check_dimensions(joints);
  std::vector<Size> seen;
  for (Size frame = 0; frame < joints.frames; ++frame) {
    Size point = 0;
    while (point < joints.points && std::isnan(coordinate(joints, frame, point, 0))) ++point;
    if (point < joints.points) seen.push_back(frame);
  }
  const Size count = std::ssize(seen), step = step_for(count, 64);
  Mean movement;
  for (Size i = step; i < count; i += step)
    for (Size point = 0; point < joints.points; ++point)
      for (Size axis = 0; axis < joints.dimensions; ++axis)
        movement.add(std::abs(coordinate(joints, seen[i], point, axis) -
                              coordinate(joints, seen[i - step], point, axis)));
  return {count, movement.sum};
}

Vector mean_rise(const StridedPoints& joints, const std::vector<std::vector<Size>>& levels) {
  check_dimensions(joints);
  const Size step = step_for(joints.frames, 32), samples = (joints.frames + step - 1) / step;
  std::vector<Vector> rises(samples), centres(samples);
  std::vector<Vector> below(samples, {kMissing, kMissing, kMissing});
  for (const std::vector<Size>& level : levels) {
    for (const Size point : level) check_point(joints, point);
    bool is_seen = false;
    for (Size i = 0; i < samples; ++i) {
      for (Size axis = 0; axis < joints.dimensions; ++axis) {
        Mean centre;
        for (const Size point : level) centre.add(coordinate(joints, i * step, point, axis));
        centres[i][axis] = centre.value();
        is_seen |= centre.weights > 0;
        if (const double rise = centres[i][axis] - below[i][axis]; !std::isnan(rise))
          rises[i][axis] += rise;
      }
    }
    if (is_seen) below.swap(centres);
  }
  Vector sum{};
  Size count = 0;
  for (const Vector& rise : rises) {
    if (const double length = norm(rise); length > 0) {
      for (int axis = 0; axis < 3; ++axis) sum[axis] += rise[axis] / length;
      ++count;
    }
  }
  for (double& part : sum) part /= std::max<Size>(count, 1);
  return sum;
}

double stretch(const StridedPoints& joints) {
  check_dimensions(joints);
  const Size step = step_for(joints.frames, 16), samples = (joints.frames + step - 1) / step;
  const Size count = std::min<Size>(joints.points, 40);
  if (samples < 3) return kMissing;
  std::vector<Vector> at;
  for (Size point = 0; point < count; ++point)
    for (Size i = 0; i < samples; ++i) at.push_back(position(joints, i * step, point));
  const auto apart = [&](Size from, Size to, Size i) {
    return poseseek::distance(at[from * samples + i], at[to * samples + i]);
  };
  // For each point, the log of its distance to its nearest neighbour, over the usual one.
  std::vector<std::vector<double>> changes;
  for (Size from = 0; from < count; ++from) {
    std::pair<double, Size> nearest{kInfinity, -1};
    for (Size to = 0; to < count; ++to) {
      Mean length;
      for (Size i = 0; i < samples; ++i) length.add(apart(from, to, i));
      if (length.weights >= 3 && length.sum > 0) nearest = std::min(nearest, {length.value(), to});
    }
    if (nearest.second < 0) continue;
    auto& own = changes.emplace_back();
    for (Size i = 0; i < samples; ++i)
      own.push_back(std::log(std::max(apart(from, nearest.second, i) / nearest.first, 0.1)));
  }
  if (changes.size() < 4) return kMissing;
  // A figure that comes nearer to the camera grows as a whole, which is no stretching.
  std::vector<Mean> growth(samples);
  for (const auto& own : changes)
    for (Size i = 0; i < samples; ++i) growth[i].add(own[i]);
  std::vector<double> stretches;
  for (auto& own : changes) {
    for (Size i = 0; i < samples; ++i) own[i] -= growth[i].value();
    const double usual = median(own);
    Mean deviation;
    for (const double change : own) deviation.add(std::abs(change - usual));
    stretches.push_back(deviation.value());
  }
  return median(stretches);
}

double misfit(const StridedPoints& joints, const std::vector<RestBone>& bones) {
  check_dimensions(joints);
  const Size step = step_for(joints.frames, 32);
  Mean size, deviation;
  std::vector<double> lengths;
  std::vector<std::pair<double, double>> errors;
  for (const RestBone& bone : bones) {
    check_point(joints, bone.start);
    check_point(joints, bone.end);
    Mean own;
    for (Size frame = 0; frame < joints.frames; frame += step) {
      const double length = distance(joints, frame, bone.start, bone.end);
      if (length > 0) own.add(length);
    }
    lengths.push_back(own.value());
    // Short bones are the noisiest, and the first to vanish when seen from one end.
    if (own.weights > 0 && bone.length > 0)
      errors.emplace_back(std::log(own.value() / bone.length), std::sqrt(bone.length));
  }
  if (errors.size() < 6) return kMissing;
  // Bones join neighbours: in noise they are as long as the way to any other point.
  if (median(lengths) > 0.8 * mean_separation(joints, step)) return kInfinity;
  for (const auto& [error, weight] : errors) size.add(error, weight);
  for (const auto& [error, weight] : errors) deviation.add(std::abs(error - size.value()), weight);
  return deviation.value();
}

}  // namespace poseseek
