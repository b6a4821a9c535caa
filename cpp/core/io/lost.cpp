#include "core/io/lost.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/io/positions.hpp"

namespace poseseek {
namespace {

// A rig may keep its spine and both hips at the very place of its pelvis.
constexpr Size kMostRoots = 4;
constexpr Size kMostCompared = 256;

// A mark is a place that trackers write for a lost point: the origin, or -1 on every axis.
enum State : std::uint8_t { kSeen, kAtOrigin, kAtMinusOne, kAbsent };

template <class T>
State state_of(const StridedPoints& joints, Size frame, Size point) {
  const T x = joints.at<T>(frame, point, 0);
  if (x != 0 && x != -1) return x == x ? kSeen : kAbsent;
  for (Size axis = 1; axis < joints.dimensions; ++axis)
    if (joints.at<T>(frame, point, axis) != x) return kSeen;
  return x == 0 ? kAtOrigin : kAtMinusOne;
}

bool is_mark(std::uint8_t state) { return state == kAtOrigin || state == kAtMinusOne; }

// Whether two neighbours among packed values are both 0 or both -1. This loop is vectorised.
template <class T>
bool has_marked_pair(const char* data, Size count) {
  int found = 0;
  for (Size at = 0; at + 1 < count; ++at) {
    T x, y;
    std::memcpy(&x, data + at * sizeof x, sizeof x);
    std::memcpy(&y, data + (at + 1) * sizeof y, sizeof y);
    found |= (x == y) & ((x == 0) | (x == -1));
  }
  return found;
}

// Most recordings have no mark, and this is all that they pay.
template <class T>
bool has_mark(const StridedPoints& joints) {
  const Size size = sizeof(T), values = joints.points * joints.dimensions;
  const bool is_packed = joints.axis_stride == size &&
                         joints.point_stride == size * joints.dimensions &&
                         joints.frame_stride == size * values;
  if (is_packed && !has_marked_pair<T>(joints.data, joints.frames * values)) return false;
  for (Size frame = 0; frame < joints.frames; ++frame)
    for (Size point = 0; point < joints.points; ++point)
      if (is_mark(state_of<T>(joints, frame, point))) return true;
  return false;
}

class Marks {
 public:
  // The second argument gives the type of the coordinates.
  template <class T>
  Marks(const StridedPoints& joints, T)
      : joints_(joints), states_(joints.frames * joints.points), tallies_(joints.points) {
    Size most_seen = -1;
    for (Size frame = 0; frame < joints.frames; ++frame) {
      Size seen = 0;
      for (Size point = 0; point < joints.points; ++point) {
        const State state = state_of<T>(joints, frame, point);
        states_[frame * joints.points + point] = state;
        ++tallies_[point][state];
        seen += state == kSeen;
      }
      seen_in_frame_.push_back(seen);
      if (seen > most_seen) most_seen = seen, fullest_ = frame;
    }
  }

  std::vector<std::uint8_t> lost() const {
    std::vector<std::uint8_t> flags(states_.size());
    const bool centred = is_centred();
    for (Size point = 0; point < joints_.points; ++point) {
      if (!tallies_[point][kAtOrigin] && !tallies_[point][kAtMinusOne]) continue;
      const bool is_root = centred && stays_at_origin(point);
      for (Size first = 0, stop = 0; first < joints_.frames; first = stop) {
        const std::uint8_t own = state(first, point);
        while (stop < joints_.frames && state(stop, point) == own) ++stop;
        if (!is_mark(own)) continue;
        const bool is_there = is_root || passes_through(point, first, stop);
        // Not even a root is there in a frame with nobody.
        for (Size frame = first; frame < stop; ++frame)
          flags[frame * joints_.points + point] = !is_there || !seen_in_frame_[frame];
      }
    }
    if (std::ranges::find(flags, 1) == flags.end()) flags.clear();
    return flags;
  }

 private:
  std::uint8_t state(Size frame, Size point) const {
    const bool exists = frame >= 0 && frame < joints_.frames;
    return exists ? states_[frame * joints_.points + point] : std::uint8_t{kAbsent};
  }

  bool stays_at_origin(Size point) const {
    const auto& tally = tallies_[point];
    return tally[kAtOrigin] && !tally[kSeen] && !tally[kAtMinusOne];
  }

  std::vector<Vector> pose(Size frame) const {
    std::vector<Vector> seen;
    for (Size point = 0; point < joints_.points && std::ssize(seen) < kMostCompared; ++point)
      if (state(frame, point) == kSeen) seen.push_back(position(joints_, frame, point));
    return seen;
  }

  // Whether the origin is a corner, as it is for pixels. Some points may be off the screen.
  bool is_in_picture(const std::vector<Vector>& seen) const {
    const auto mostly_positive = [&](int axis) {
      const auto is_positive = [&](const Vector& at) { return at[axis] >= 0; };
      return 4 * std::ranges::count_if(seen, is_positive) >= 3 * std::ssize(seen);
    };
    return joints_.dimensions == 2 && mostly_positive(0) && mostly_positive(1);
  }

  // Whether the points that stay at the origin are the body's root, and not ones never seen.
  bool is_centred() const {
    Size roots = 0, others_marked = 0;
    for (Size point = 0; point < joints_.points; ++point) {
      roots += stays_at_origin(point);
      if (!stays_at_origin(point))
        others_marked += tallies_[point][kAtOrigin] + tallies_[point][kAtMinusOne];
    }
    if (!roots || roots > kMostRoots) return false;
    const std::vector<Vector> seen = pose(fullest_);
    if (is_in_picture(seen) && (roots > 1 || others_marked)) return false;
    // The origin must be about as near to the body as its joints are to one another.
    double nearest = kInfinity, widest_gap = 0;
    for (const Vector& at : seen) {
      double gap = kInfinity;
      for (const Vector& other : seen)
        if (&other != &at) gap = std::min(gap, distance(at, other));
      nearest = std::min(nearest, norm(at));
      widest_gap = std::max(widest_gap, gap);
    }
    return nearest < 1.5 * widest_gap;
  }

  // Whether the point moves into and out of the marked frames [first, stop) without a leap.
  bool passes_through(Size point, Size first, Size stop) const {
    const Vector mark = position(joints_, first, point);
    bool has_neighbour = false;
    for (const auto& [beside, outwards] : {std::pair<Size, Size>{first - 1, -1}, {stop, 1}}) {
      if (state(beside, point) != kSeen) continue;
      double step = 0;
      for (Size frame = beside, count = 0; count < 4; frame += outwards, ++count) {
        if (state(frame + outwards, point) != kSeen) break;
        step = std::max(step, distance(position(joints_, frame, point),
                                       position(joints_, frame + outwards, point)));
      }
      const double leap = distance(mark, position(joints_, beside, point));
      if (leap > 3 * step) return false;
      double reach = 0;
      for (const Vector& at : pose(beside)) reach = std::max(reach, distance(at, mark));
      if (leap > 0.1 * reach) return false;
      has_neighbour = true;
    }
    return has_neighbour;
  }

  const StridedPoints& joints_;
  std::vector<std::uint8_t> states_;
  // For each point, the number of frames in each state.
  std::vector<std::array<Size, 4>> tallies_;
  std::vector<Size> seen_in_frame_;
  Size fullest_ = 0;
};

template <class T>
std::vector<std::uint8_t> find_lost(const StridedPoints& joints) {
  if (!has_mark<T>(joints)) return {};
  return Marks(joints, T()).lost();
}

}  // namespace

std::vector<std::uint8_t> lost_points(const StridedPoints& joints) {
  check_dimensions(joints);
  return joints.is_double ? find_lost<double>(joints) : find_lost<float>(joints);
}

}  // namespace poseseek
