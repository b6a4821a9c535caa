#include "core/glitches.hpp"

#include <algorithm>
#include <cmath>

namespace poseseek {
namespace {

constexpr Size kSizedFrames = 9, kLongestGlitch = 256, kLongestAtAnEnd = 2;
constexpr double kUsualQuantile = 0.8, kLeapsOverUsual = 4, kLeapsOverLength = 2, kAbsurdLeaps = 10;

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

// The square of the figure's longest side, in the third longest of about nine frames.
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
  return quantile(lengths, 0.75);
}

struct Sighting {
  Size frame;
  Coordinates point;
};

// The frames of one joint's glitches.
std::vector<Size> glitches_of(const std::vector<Sighting>& track, double square_leap) {
  const auto apart = [&](Size a, Size b) {
    return square_distance(track[a].point, track[b].point);
  };
  const Size count = std::ssize(track);
  Size at = 1;
  while (at < count && apart(at - 1, at) <= square_leap) ++at;
  if (at >= count) return {};

  std::vector<double> steps;
  for (at = 1; at < count; ++at) steps.push_back(apart(at - 1, at));
  square_leap =
      std::max(square_leap, kLeapsOverUsual * kLeapsOverUsual * quantile(steps, kUsualQuantile));
  const auto leaps = [&](Size a, Size b) { return apart(a, b) > square_leap; };
  Size trusted = 0, longest = 0, run = 0;
  for (at = 1; at < count; ++at) {
    run = leaps(at - 1, at) ? 0 : run + 1;
    if (run > longest) longest = run, trusted = at;
  }
  const auto inside = [&](Size place) { return 0 <= place && place < count; };
  const Size most = std::min(count / 4, kLongestGlitch);
  // How many sightings after `last`, in one direction, are a glitch.
  const auto away_for = [&](Size last, Size way) -> Size {
    if (!inside(last + way) || !leaps(last, last + way)) return 0;
    for (Size away = 1; away <= most; ++away) {
      const Size next = last + (away + 1) * way;
      if (!inside(next)) {
        const bool absurd = apart(last, last + way) > kAbsurdLeaps * kAbsurdLeaps * square_leap;
        return away <= kLongestAtAnEnd || absurd ? away : 0;
      }
      if (leaps(next - way, next) && !leaps(last, next)) return away;
    }
    return 0;
  };
  std::vector<Size> glitches;
  for (const Size way : {-1, 1}) {
    for (at = trusted; inside(at); at += way) {
      for (Size away = away_for(at, way); away > 0; --away)
        glitches.push_back(track[at += way].frame);
    }
  }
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
