#include "core/glitches.hpp"

#include <algorithm>
#include <cmath>

namespace poseseek {
namespace {

constexpr Size kSizedFrames = 9;
constexpr double kUsualQuantile = 0.8, kLeapsOverUsual = 4, kLeapsOverLength = 2;

bool is_seen(const Coordinates& point) { return std::isfinite(point[0] + point[1] + point[2]); }

double square_distance(const Coordinates& a, const Coordinates& b) {
  const double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
  return x * x + y * y + z * z;
}

double quantile(std::vector<double>& values, double share) {
  if (values.empty()) return 0;
  const auto chosen = values.begin() + static_cast<Size>(share * (values.size() - 1));
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

// The square of the figure's longest side, in the median of a few frames.
template <class T>
double square_length(const Frames<T>& joints) {
  std::vector<double> lengths;
  for (Size frame = 0; frame < joints.count; frame += 1 + joints.count / kSizedFrames) {
    Coordinates low{INFINITY, INFINITY, INFINITY}, high{-INFINITY, -INFINITY, -INFINITY};
    for (Size joint = 0; joint < joints.groups; ++joint) {
      const Coordinates point = point_at(joints, frame, joint);
      for (int axis = 0; axis < 3 && is_seen(point); ++axis) {
        low[axis] = std::min(low[axis], point[axis]);
        high[axis] = std::max(high[axis], point[axis]);
      }
    }
    const double length = std::max({high[0] - low[0], high[1] - low[1], high[2] - low[2]});
    if (length > 0) lengths.push_back(length * length);
  }
  return quantile(lengths, 0.5);
}

struct Sighting {
  Size frame;
  Coordinates point;
};

// The frames of one joint's glitches. Across a gap, a step counts for each of its frames.
std::vector<Size> glitches_of(const std::vector<Sighting>& track, double square_leap) {
  const auto square_step = [&](Size at) {
    const auto frames = static_cast<double>(track[at].frame - track[at - 1].frame);
    return square_distance(track[at].point, track[at - 1].point) / (frames * frames);
  };
  const Size count = std::ssize(track);
  Size at = 1;
  while (at < count && square_step(at) <= square_leap) ++at;
  if (at >= count) return {};

  std::vector<double> steps;
  for (at = 1; at < count; ++at) steps.push_back(square_step(at));
  square_leap =
      std::max(square_leap, kLeapsOverUsual * kLeapsOverUsual * quantile(steps, kUsualQuantile));
  Size trusted = 0, longest = 0, run = 0;
  for (at = 1; at < count; ++at) {
    run = square_step(at) <= square_leap ? run + 1 : 0;
    if (run > longest) longest = run, trusted = at;
  }
  std::vector<Size> glitches;
  for (const Size way : {-1, 1}) {
    Size last = trusted;
    for (at = trusted + way; 0 <= at && at < count; at += way) {
      const double step = at - way == last ? square_step(std::max(at, last))
                                           : square_distance(track[at].point, track[last].point);
      if (step <= square_leap) {
        last = at;
      } else {
        glitches.push_back(track[at].frame);
      }
    }
  }
  if (4 * std::ssize(glitches) > count) glitches.clear();
  return glitches;
}

}  // namespace

template <class T>
std::vector<bool> find_glitches(const Frames<T>& joints) {
  const double square_leap = kLeapsOverLength * kLeapsOverLength * square_length(joints);
  std::vector<bool> flags;
  std::vector<Sighting> track;
  track.reserve(joints.count);
  for (Size joint = 0; square_leap > 0 && joint < joints.groups; ++joint) {
    track.clear();
    for (Size frame = 0; frame < joints.count; ++frame) {
      const Coordinates point = point_at(joints, frame, joint);
      if (is_seen(point)) track.push_back({frame, point});
    }
    for (const Size frame : glitches_of(track, square_leap)) {
      flags.resize(joints.count * joints.groups);
      flags[frame * joints.groups + joint] = true;
    }
  }
  return flags;
}

template std::vector<bool> find_glitches(const Frames<float>&);
template std::vector<bool> find_glitches(const Frames<double>&);

}  // namespace poseseek
