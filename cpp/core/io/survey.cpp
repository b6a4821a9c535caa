#include "core/io/survey.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace poseseek {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

using Vector = std::array<double, 3>;

// The mean of the values that are not missing; NaN if none is.
struct Mean {
  double sum = 0, weights = 0;

  void add(double value, double weight = 1) {
    if (!std::isnan(value)) sum += weight * value, weights += weight;
  }
  double value() const { return sum / weights; }
};

void check_dimensions(const StridedPoints& joints) {
  if (joints.dimensions != 2 && joints.dimensions != 3)
    throw std::invalid_argument("expected points with 2 or 3 coordinates");
}

void check_point(const StridedPoints& joints, Size point) {
  if (point < 0 || point >= joints.points) throw std::invalid_argument("there is no such point");
}

// The step that spreads about `count` samples over the frames.
Size step_for(Size frames, Size count) { return std::max<Size>(1, frames / count); }

// A damaged file's huge values count as missing, so that no sum overflows.
double coordinate(const StridedPoints& joints, Size frame, Size point, Size axis) {
  if (axis >= joints.dimensions) return 0;
  const double value = joints.is_double ? joints.at<double>(frame, point, axis)
                                        : joints.at<float>(frame, point, axis);
  return std::abs(value) < 1e30 ? value : kMissing;
}

Vector position(const StridedPoints& joints, Size frame, Size point) {
  return {coordinate(joints, frame, point, 0), coordinate(joints, frame, point, 1),
          coordinate(joints, frame, point, 2)};
}

double norm(const Vector& v) { return std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }

double distance(const StridedPoints& joints, Size frame, Size from, Size to) {
  const Vector a = position(joints, frame, from), b = position(joints, frame, to);
  return norm({a[0] - b[0], a[1] - b[1], a[2] - b[2]});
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

// The mean distance between any two points.
double mean_separation(const StridedPoints& joints, Size step) {
  Mean separation;
  for (Size frame = 0; frame < joints.frames; frame += step)
    for (Size from = 0; from < joints.points; ++from)
      for (Size to = 1; to < joints.points; to += 2)
        separation.add(distance(joints, frame, from, to));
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

double misfit(const StridedPoints& joints, const std::vector<RestBone>& bones) {
  check_dimensions(joints);
  const Size step = step_for(joints.frames, 32);
  Mean any_bone, size, deviation;
  std::vector<std::pair<double, double>> errors;
  for (const RestBone& bone : bones) {
    check_point(joints, bone.start);
    check_point(joints, bone.end);
    Mean own;
    for (Size frame = 0; frame < joints.frames; frame += step) {
      const double length = distance(joints, frame, bone.start, bone.end);
      any_bone.add(length);
      if (length > 0) own.add(length);
    }
    // Short bones are the noisiest, and the first to vanish when seen from one end.
    if (own.weights > 0 && bone.length > 0)
      errors.emplace_back(std::log(own.value() / bone.length), std::sqrt(bone.length));
  }
  // Bones join neighbours: in noise they are as long as the way to any other point.
  if (errors.size() < 6 || any_bone.value() > 0.93 * mean_separation(joints, 8 * step))
    return kInfinity;
  for (const auto& [error, weight] : errors) size.add(error, weight);
  for (const auto& [error, weight] : errors) deviation.add(std::abs(error - size.value()), weight);
  return deviation.value();
}

}  // namespace poseseek
