#include "core/classify/figure.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace poseseek::classify {
namespace {

struct Point {
  float x = 0, y = 0, z = 0;
  Point operator+(Point b) const { return {x + b.x, y + b.y, z + b.z}; }
  Point operator-(Point b) const { return {x - b.x, y - b.y, z - b.z}; }
  Point operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
  float length() const { return std::sqrt(x * x + y * y + z * z); }
};

Point read(const float* xyz) { return {xyz[0], xyz[1], xyz[2]}; }

// A clip's points, sample by sample. An unseen joint is NaN throughout.
struct Posed {
  float* data;
  Size points;
  Point operator()(Size t, Size point) const { return read(data + 3 * (t * points + point)); }
  void set(Size t, Size point, Point value) const {
    float* at = data + 3 * (t * points + point);
    at[0] = value.x, at[1] = value.y, at[2] = value.z;
  }
  bool seen(Size joint) const { return !std::isnan(data[3 * joint]); }
};

float size_of(const Figure& figure, const Posed& posed) {
  float measured = 0, typical = 0;
  for (Size bone = 0; bone < std::ssize(figure.bone_lengths); ++bone) {
    const Index a = figure.bones[2 * bone], b = figure.bones[2 * bone + 1];
    if (!posed.seen(a) || !posed.seen(b)) continue;
    for (Size t = 0; t < kSamples; ++t) measured += (posed(t, b) - posed(t, a)).length();
    typical += kSamples * figure.bone_lengths[bone];
  }
  return measured > 0 && typical > 0 ? measured / typical : figure.size;
}

Point across(const Figure& figure, const Posed& posed, Size t) {
  Point sum;
  for (Size side = 0; side < std::ssize(figure.side_weights); ++side) {
    const Index a = figure.sides[2 * side], b = figure.sides[2 * side + 1];
    if (!posed.seen(a) || !posed.seen(b)) continue;
    sum = sum + (posed(t, b) - posed(t, a)) * figure.side_weights[side];
  }
  return sum;
}

// The unit vector of the floor that the figure's sides point along, over the whole clip.
Point heading_of(const Figure& figure, const Posed& posed) {
  Point sum;
  for (Size t = 0; figure.turns && t < kSamples; ++t) sum = sum + across(figure, posed, t);
  const float length = std::hypot(sum.x, sum.z);
  return length > 0 ? Point{sum.x / length, 0, sum.z / length} : Point{1, 0, 0};
}

// An unseen joint follows the nearest seen one, at the offset that it has in the mean pose.
void complete(const Figure& figure, const Posed& posed) {
  const Size count = figure.count();
  std::vector<std::pair<Size, Size>> leaders;
  for (Size joint = 0; joint < count; ++joint) {
    if (posed.seen(joint)) continue;
    const auto first = figure.nearest.begin() + joint * count;
    const auto found = std::find_if(first, first + count, [&](Index j) { return posed.seen(j); });
    leaders.emplace_back(joint, found == first + count ? -1 : *found);
  }
  for (const auto& [joint, leader] : leaders) {
    const Point rest = read(&figure.rest[3 * joint]);
    for (Size t = 0; t < kSamples; ++t) {
      posed.set(t, joint,
                leader < 0 ? rest : posed(t, leader) + rest - read(&figure.rest[3 * leader]));
      posed.set(t, figure.velocity_of(joint),
                leader < 0 ? Point{} : posed(t, figure.velocity_of(leader)));
    }
  }
}

void add_anchors(const Figure& figure, const Posed& posed, Size t) {
  const Size count = figure.count();
  Point root, centre, along;
  for (Size joint = 0; joint < count; ++joint) {
    const Point point = posed(t, joint);
    centre = centre + point;
    if (figure.trunk[joint] == 0) continue;
    root = root + point * (std::abs(figure.trunk[joint]) / 2);
    along = along + point * figure.trunk[joint];
  }
  posed.set(t, count + kRoot, root);
  posed.set(t, count + kCentre, centre * (1.f / count));
  posed.set(t, count + kAlong, along);
  posed.set(t, count + kAcross, figure.flat ? Point{0, 0, 1} : across(figure, posed, t));
}

}  // namespace

void require(bool sound, const char* name) {
  if (!sound) throw std::invalid_argument(std::string("inconsistent ") + name);
}

Links Figure::links() const {
  return {count(), std::ssize(bones) / 2, std::ssize(pairs) / 2, bones.data(), pairs.data()};
}

Groups Figure::groups() const { return groups_for(count(), links().bones, links().pairs); }

void Figure::check() const {
  const auto indices = [](const std::vector<Index>& values, std::size_t length, Size limit) {
    return values.size() == length &&
           std::ranges::all_of(values, [&](Index value) { return 0 <= value && value < limit; });
  };
  const std::size_t n = joints.size();
  require(n > 0 && indices(joints, n, source_joints), "joints");
  require(indices(mirrors, n, count()) && indices(nearest, n * n, count()), "neighbours");
  require(indices(bones, 2 * bone_lengths.size(), count()), "bones");
  require(indices(pairs, pairs.size() / 2 * 2, count()), "pairs");
  require(indices(sides, 2 * side_weights.size(), count()), "sides");
  require(trunk.size() == n && rest.size() == 3 * n && size > 0, "build");
}

void Figure::pose(const float* samples, const float* velocities, bool mirrored, float* out) const {
  const Posed posed{out, posed_points()};
  const auto taken = [&](const float* source, Size t, Size joint) {
    Point point =
        read(source + 3 * (t * source_joints + joints[mirrored ? mirrors[joint] : joint]));
    if (mirrored) point.x = -point.x;
    return point;
  };
  for (Size t = 0; t < kSamples; ++t) {
    for (Size joint = 0; joint < count(); ++joint) posed.set(t, joint, taken(samples, t, joint));
  }
  const float gain = 1 / size_of(*this, posed);
  const Point x = heading_of(*this, posed) * gain;
  const auto turned = [&](Point p) {
    return Point{x.x * p.x + x.z * p.z, gain * p.y, x.x * p.z - x.z * p.x};
  };
  for (Size t = 0; t < kSamples; ++t) {
    for (Size joint = 0; joint < count(); ++joint) {
      posed.set(t, joint, turned(posed(t, joint)));
      posed.set(t, velocity_of(joint), turned(taken(velocities, t, joint)));
    }
  }
  complete(*this, posed);
  for (Size t = 0; t < kSamples; ++t) add_anchors(*this, posed, t);
}

}  // namespace poseseek::classify
