#include "core/search/motion.hpp"

#include <cmath>
#include <limits>
#include <map>

#include "core/search/joint_tile.hpp"
#include "core/search/transform.hpp"
#include "core/upright.hpp"

namespace poseseek {
namespace {

// A velocity is the slope of a line fitted with weights that fall to zero this far away.
constexpr double kSmoothingSeconds = 0.18;
constexpr Size kMostTaps = 6;
constexpr double kMostFps = 1e5;
// Gestures hold little above this rate, so faster examples give only some frames as rows.
constexpr double kRowsPerSecond = 20;
constexpr Size kFewestRows = 12;
// A frame with nobody in it pays so many times the whole missing costs, hands on a body aside.
constexpr double kAbsence = 3;
// The mean variation of a query that holds a pose, and of one that clearly moves.
constexpr double kHeld = 0.05, kMoving = 0.2;
// The share of its missing costs of pose that a moving query keeps.
constexpr double kKeptWhenMoving = 0.3;

std::vector<Tap> velocity_taps(double fps) {
  const double reach = std::max(kSmoothingSeconds * fps, 1.5);
  const Size last = static_cast<Size>(std::ceil(reach - 1e-6)) - 1;
  const Size spacing = ceil_div(last, kMostTaps);
  std::vector<Tap> taps;
  double moment = 0;
  for (Size offset = spacing; offset <= last; offset += spacing) {
    const auto distance = static_cast<double>(offset);
    taps.push_back({offset, distance * (1 - distance / reach)});
    moment += 2 * distance * taps.back().weight;
  }
  for (Tap& tap : taps) tap.weight *= fps / moment;
  return taps;
}

// The axes (right, up, depth), with a sign of 0 for the one that 2D lacks.
std::array<SignedAxis, 3> axes_of(const UpAxis& up, bool from_above) {
  std::array<SignedAxis, 3> axes = upright_axes(up);
  // Seen from above, the top of the picture is a direction on the ground.
  if (from_above && up.dimensions == 2) std::swap(axes[1], axes[2]);
  for (SignedAxis& axis : axes) {
    if (axis.source >= up.dimensions) axis = {0, 0};
  }
  return axes;
}

// A missing value stands at the query's mean, which fits a held pose perfectly, so that needs the
// whole missing costs. A movement is already far from its mean, and the more so the less it needs.
void set_missing_costs(Weighting& weighting, const std::vector<double>& variation,
                       const std::vector<bool>& of_hands) {
  const auto total = [&](auto value) {
    double sum = 0;
    for (Size f = 0; f < std::ssize(variation); ++f) {
      if (!std::isnan(variation[f])) sum += weighting.weights[f] * value(f);
    }
    return sum;
  };
  std::vector<double>& costs = weighting.missing_costs;
  const double weight = total([](Size) { return 1; });
  if (!(weight > 0)) return;  // Query refuses it
  const double varied = total([&](Size f) { return variation[f]; }) / weight;
  const double moving = std::clamp((varied - kHeld) / (kMoving - kHeld), 0.0, 1.0);
  const double whole = total([&](Size f) { return costs[f]; });
  for (Size f = 0; f < std::ssize(costs); ++f) {
    costs[f] *= std::lerp(1.0, f < weighting.first_motion ? kKeptWhenMoving : 0.0, moving);
  }
  const double kept = total([&](Size f) { return costs[f]; });
  if (!(kept > 0)) return;
  const double hands =
      total([&](Size f) { return f < std::ssize(of_hands) && of_hands[f] ? costs[f] : 0; });
  // Somebody is there as long as half of the body is. With next to no body to compare, a frame
  // without the hand is as good as empty.
  weighting.tolerated = hands < 0.999 * kept ? (1 + hands / kept) / 2 : 0.5;
  weighting.absence = 2 * (kAbsence * whole / kept - 1);
}

Query<float> query_of(const PatternRecipe& recipe) {
  const Size rows = std::ssize(recipe.times), features = std::ssize(recipe.weighting.weights);
  if (std::ssize(recipe.rows) != rows * features) {
    throw std::invalid_argument("a pattern must have a value for each row and feature");
  }
  return {Frames<float>{recipe.rows.data(), rows, features, 1, features, 1, 1}, recipe.weighting};
}

}  // namespace

// Holds one thread's rows, and the program that points to them.
template <class T>
class MotionDescriptor::Worker {
 public:
  explicit Worker(const MotionDescriptor& owner)
      : kernels_(kernels<MotionKernels<T>>()),
        axes_(axes_of(owner.layout().up, owner.recipe_.from_above)),
        joints_(owner.layout(), owner.context(), owner.joints_read_),
        scratch_(scratch_rows(owner), owner.context(), kTileFrames + padded<T>(owner.context())),
        zeros_(new_row()) {
    add_points(owner);
    add_groups(owner);
    for (const LinkRecipe& link : owner.links_) add_link(link);
    program_ = {owner.taps_.data(),
                std::ssize(owner.taps_),
                owner.context(),
                traces_.data(),
                std::ssize(traces_),
                groups_.data(),
                std::ssize(groups_),
                links_.data(),
                std::ssize(links_),
                new_row(),
                new_row()};
  }

  const float* describe(const Frames<T>& frames, Size first, Size count, const Tile<T>& target,
                        Lookahead& lookahead) {
    joints_.load(frames, first, count);
    kernels_.describe(program_, count, target.row(), target.stride(), lookahead);
    return joints_.bridge_costs();
  }

 private:
  using PointRows = std::vector<std::array<const T*, 3>>;

  static Size scratch_rows(const MotionDescriptor& owner) {
    Size rows = 3 + 4 * std::ranges::count(owner.groups_read_, true);
    for (Size point = 0; point < std::ssize(owner.point_uses_); ++point) {
      const auto [start, end] = owner.recipe_.points[point];
      const PointUse use = owner.point_uses_[point];
      if (use != PointUse::none) rows += 3 * ((start != end) + (use == PointUse::velocity));
    }
    return rows;
  }

  T* new_row() { return scratch_.row(rows_taken_++); }

  void add_points(const MotionDescriptor& owner) {
    positions_.assign(owner.point_uses_.size(), {zeros_, zeros_, zeros_});
    velocities_ = positions_;
    traces_.reserve(3 * positions_.size());
    for (Size point = 0; point < std::ssize(positions_); ++point) {
      const Bone pair = owner.recipe_.points[point];
      const PointUse use = owner.point_uses_[point];
      for (int axis = 0; axis < 3 && use != PointUse::none; ++axis) {
        if (axes_[axis].sign == 0) continue;
        const auto row_of = [&](Size joint) {
          return joints_.row(joint * owner.layout().up.dimensions + axes_[axis].source);
        };
        const Trace<T> trace{row_of(pair.start), row_of(pair.end),
                             pair.start != pair.end ? new_row() : nullptr,
                             use == PointUse::velocity ? new_row() : nullptr};
        positions_[point][axis] = trace.middle ? trace.middle : trace.start;
        if (trace.velocity) velocities_[point][axis] = trace.velocity;
        if (trace.middle || trace.velocity) traces_.push_back(trace);
      }
    }
  }

  Ends<T> ends(const PointRows& rows, Size from, Size to) const {
    Ends<T> result;
    for (int axis = 0; axis < 3; ++axis) {
      result.from[axis] = from == kNoPoint ? zeros_ : rows[from][axis];
      result.to[axis] = rows[to][axis];
      if (axes_[axis].sign < 0) std::swap(result.from[axis], result.to[axis]);
    }
    return result;
  }

  void add_groups(const MotionDescriptor& owner) {
    for (Size number = 0; number < std::ssize(owner.groups_read_); ++number) {
      group_places_.push_back(std::ssize(groups_));
      if (!owner.groups_read_[number]) continue;
      const GroupRecipe& group = owner.recipe_.groups[number];
      std::vector<SizeRows<T>>& bones = size_bones_.emplace_back();
      for (const SizeBone& bone : group.size_bones) {
        bones.push_back({ends(positions_, bone.from, bone.to), static_cast<T>(bone.usual)});
      }
      const bool has_heading = group.heading_from != kNoPoint;
      groups_.push_back(
          {bones.data(), std::ssize(bones), has_heading,
           has_heading ? ends(positions_, group.heading_from, group.heading_to) : Ends<T>{},
           new_row(), new_row(), new_row(), new_row()});
    }
  }

  void add_link(const LinkRecipe& link) {
    const auto reads = [&](Quantity quantity) {
      return std::ranges::count(link.readings, quantity, &Reading::quantity) > 0;
    };
    const bool of_velocity = reads(Quantity::velocity);
    links_.push_back({ends(of_velocity ? velocities_ : positions_, link.from, link.to),
                      ends(velocities_, link.from, link.to), &groups_[group_places_[link.group]],
                      of_velocity, reads(Quantity::direction) || reads(Quantity::tilt),
                      link.readings.data(), std::ssize(link.readings)});
  }

  const MotionKernels<T>& kernels_;
  std::array<SignedAxis, 3> axes_;
  JointTile<T> joints_;
  Tile<T> scratch_;
  Size rows_taken_ = 0;
  const T* zeros_;
  PointRows positions_, velocities_;
  std::vector<Trace<T>> traces_;
  std::vector<std::vector<SizeRows<T>>> size_bones_;
  std::vector<GroupRows<T>> groups_;
  std::vector<Size> group_places_;  // in groups_, for each of the recipe's groups
  std::vector<Link<T>> links_;
  MotionProgram<T> program_;
};

MotionDescriptor::MotionDescriptor(JointLayout joint_layout, MotionRecipe recipe, double fps)
    : Descriptor(std::move(joint_layout)), recipe_(std::move(recipe)), fps_(fps) {
  if (!(fps > 0 && fps <= kMostFps)) {
    throw std::invalid_argument("fps must be above 0 and at most 100,000, got " +
                                std::to_string(fps));
  }
  check_bones(recipe_.points, layout().joints, layout().up);
  const auto require_point = [&](Size point) {
    if (point < 0 || point >= std::ssize(recipe_.points)) {
      throw std::invalid_argument("a motion recipe names a point that it lacks");
    }
  };
  for (const GroupRecipe& group : recipe_.groups) {
    for (const SizeBone& size_bone : group.size_bones) {
      for (const Size point : {size_bone.from, size_bone.to}) require_point(point);
    }
    if (group.heading_from != kNoPoint) {
      for (const Size point : {group.heading_from, group.heading_to}) require_point(point);
    }
  }
  for (const Measurement& measurement : recipe_.measurements) {
    if (measurement.from != kNoPoint) require_point(measurement.from);
    require_point(measurement.to);
    if (measurement.group < 0 || measurement.group >= std::ssize(recipe_.groups)) {
      throw std::invalid_argument("a motion recipe names a group that it lacks");
    }
    const bool pose = measurement.quantity <= Quantity::offset;
    if (measurement.component_count < 1 ||
        measurement.component_count >
            (measurement.quantity >= Quantity::stretch ? 1 : kMostComponents) ||
        (pose && pose_features_ != features_)) {
      throw std::invalid_argument("measurements need 1 to 5 components, with those of pose first");
    }
    features_ += measurement.component_count;
    if (pose) pose_features_ = features_;
  }
  sort_readings_by_link();
  find_what_is_read();
  taps_ = velocity_taps(fps);
}

void MotionDescriptor::sort_readings_by_link() {
  std::map<std::tuple<bool, Size, Size, Size>, std::vector<Reading>> by_link;
  Size feature = 0;
  for (const Measurement& each : recipe_.measurements) {
    for (Size at = 0; at < each.component_count; ++at, ++feature) {
      if (each.skipped >> at & 1) continue;
      by_link[{each.quantity == Quantity::velocity, each.group, each.from, each.to}].push_back(
          {each.quantity, each.components[at], feature});
    }
  }
  for (const auto& [key, readings] : by_link) {
    const auto [of_velocity, group, from, to] = key;
    links_.push_back({from, to, group, readings});
  }
}

void MotionDescriptor::find_what_is_read() {
  point_uses_.resize(recipe_.points.size(), PointUse::none);
  groups_read_.resize(recipe_.groups.size());
  for (const float cost : layout().cost_if_bridged) joints_read_.push_back(cost > 0);
  const auto use = [&](Size from, Size to, PointUse how) {
    for (const Size point : {from, to}) {
      if (point == kNoPoint) continue;
      point_uses_[point] = std::max(point_uses_[point], how);
      joints_read_[recipe_.points[point].start] = joints_read_[recipe_.points[point].end] = true;
    }
  };
  for (const LinkRecipe& link : links_) {
    groups_read_[link.group] = true;
    for (const Reading& reading : link.readings) {
      const bool pose = reading.quantity <= Quantity::offset;
      use(link.from, link.to, pose ? PointUse::position : PointUse::velocity);
    }
  }
  for (Size number = 0; number < std::ssize(groups_read_); ++number) {
    if (!groups_read_[number]) continue;
    const GroupRecipe& group = recipe_.groups[number];
    for (const SizeBone& bone : group.size_bones) use(bone.from, bone.to, PointUse::position);
    if (group.heading_from != kNoPoint)
      use(group.heading_from, group.heading_to, PointUse::position);
  }
}

std::unique_ptr<Describer> MotionDescriptor::describer() const {
  return std::make_unique<DescriberOf<Worker, MotionDescriptor>>(*this);
}

std::vector<Size> motion_rows(Size frames, double fps) {
  const double wanted = static_cast<double>(frames) * std::min(1.0, kRowsPerSecond / fps);
  std::vector<Size> rows(std::min(frames, std::max(kFewestRows, static_cast<Size>(wanted))));
  const Size spans = std::max<Size>(std::ssize(rows) - 1, 1);
  for (Size row = 0; row < std::ssize(rows); ++row) {
    rows[row] = (2 * row * (frames - 1) + spans) / (2 * spans);
  }
  return rows;
}

MotionPattern::MotionPattern(PatternRecipe recipe)
    : Elastic(query_of(recipe), recipe.times, recipe.shortest, recipe.longest, recipe.pace_penalty),
      recipe_(std::move(recipe)) {}

std::shared_ptr<MotionPattern> motion_pattern(const MotionDescriptor& descriptor,
                                              const Frames<float>& described,
                                              std::span<const double> weights,
                                              std::span<const double> missing_costs, double fps,
                                              Size shortest, Size longest,
                                              const MotionSettings& settings) {
  const Size features = descriptor.features(), pose = descriptor.pose_features();
  if (!described.dense() || described.groups * described.values != features ||
      std::ssize(weights) != features || std::ssize(missing_costs) != features ||
      std::ssize(settings.of_hands) > features) {
    throw std::invalid_argument("expected a value, a weight and a missing cost for each feature");
  }
  const std::vector<Size> chosen = motion_rows(described.count, descriptor.fps());
  std::vector<float> values(chosen.size() * features);
  std::vector<double> times;
  for (float* row = values.data(); const Size frame : chosen) {
    std::copy_n(described.data + frame * described.frame_stride, features, row);
    // A rate near an end depends on frames outside the clip. Leaving it out lets a clip match the
    // place that it was cut from exactly.
    if (frame < descriptor.context() || frame >= described.count - descriptor.context()) {
      std::fill(row + pose, row + features, std::numeric_limits<float>::quiet_NaN());
    }
    times.push_back(static_cast<double>(frame) * fps / descriptor.fps());
    row += features;
  }
  const Frames<float> rows{values.data(), std::ssize(chosen), features, 1, features, 1, 1};
  Weighting weighting{{weights.begin(), weights.end()},
                      {missing_costs.begin(), missing_costs.end()},
                      1,
                      pose,
                      settings.stillness,
                      kFeatureSlack};
  weighting.lacking = settings.lacking;
  const std::vector<double> variation = mean_deviations(rows, pose);
  // Emphasis shifts weight among the features of pose, and among those of motion, not between.
  for (const auto& [first, stop] : {std::pair{Size{0}, pose}, {pose, features}}) {
    double before = 0, after = 0;
    for (Size f = first; f < stop; ++f) {
      if (std::isnan(variation[f])) continue;
      before += weighting.weights[f];
      after += weighting.weights[f] *= std::pow(variation[f] + 0.1, settings.emphasis);
    }
    for (Size f = first; f < stop && after > 0; ++f) weighting.weights[f] *= before / after;
  }
  set_missing_costs(weighting, variation, settings.of_hands);
  return std::make_shared<MotionPattern>(PatternRecipe{std::move(values), std::move(times),
                                                       std::move(weighting), shortest, longest,
                                                       settings.pace_penalty});
}

}  // namespace poseseek
