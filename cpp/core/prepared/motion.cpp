#include "core/prepared/motion.hpp"

namespace poseseek::prepared {
namespace {

constexpr Size kLongestBridge = 10000;
constexpr double kLongestExampleInFrames = 1e9;

// The rows of a flat table of whole numbers.
template <std::size_t Width>
std::vector<std::array<Size, Width>> table(const Description& description, const char* name) {
  const std::vector<Size> cells = description.integers(name);
  expect(cells.size() % Width == 0, name, "must hold whole rows");
  std::vector<std::array<Size, Width>> rows(cells.size() / Width);
  for (std::size_t at = 0; at < cells.size(); ++at) rows[at / Width][at % Width] = cells[at];
  return rows;
}

Description group_description(const GroupRecipe& group) {
  std::vector<Size> ends;
  std::vector<double> lengths;
  for (const SizeBone& bone : group.size_bones) {
    ends.insert(ends.end(), {bone.from, bone.to});
    lengths.push_back(bone.usual);
  }
  return Description()
      .set("size_bones", ends)
      .set("usual_lengths", lengths)
      .set_integer("heading_from", group.heading_from)
      .set_integer("heading_to", group.heading_to);
}

GroupRecipe group_from(const Description& description) {
  GroupRecipe group{{},
                    description.integer("heading_from", kNoPoint),
                    description.integer("heading_to", kNoPoint)};
  const auto ends = table<2>(description, "size_bones");
  const auto lengths = description.numbers<double>("usual_lengths");
  expect(lengths.size() == ends.size(), "usual_lengths", "must have one for each size bone");
  for (std::size_t at = 0; at < ends.size(); ++at) {
    group.size_bones.push_back({ends[at][0], ends[at][1], lengths[at]});
  }
  return group;
}

// A measurement's row is its quantity, two points, group, count of components, and `skipped`. The
// components of all measurements follow one another in a list of their own.
std::vector<Measurement> measurements_from(const Description& description) {
  const auto components = description.integers("components", 0, Size(Component::nearness));
  std::vector<Measurement> found;
  auto next = components.begin();
  for (const auto& [quantity, from, to, group, count, skipped] :
       table<6>(description, "measurements")) {
    expect(0 <= quantity && quantity <= Size(Quantity::tilt) && 0 <= count &&
               count <= std::min(kMostComponents, components.end() - next),
           "a measurement", "is out of range");
    found.push_back({Quantity(quantity), from, to, group, count, {}, unsigned(skipped)});
    for (Size at = 0; at < count; ++at) found.back().components[at] = Component(*next++);
  }
  expect(!found.empty(), "measurements", "must not be empty");
  return found;
}

PatternRecipe pattern_recipe_from(const Description& description) {
  // It stands apart because g++ 12 destroys a nested aggregate twice if a later value throws.
  Weighting weighting{
      .weights = description.numbers<double>("weights"),
      .missing_costs = description.numbers<double>("missing_costs"),
      .first_motion = description.integer("first_motion"),
      .stillness = description.number("stillness"),
      .slack = description.number("slack"),
      .absence = description.number("absence"),
      .tolerated = description.number("tolerated"),
      .lacking = {description.number("lacking_share"), description.number("lacking_distance")}};
  return {description.numbers<float>("rows", true),
          description.numbers<double>("times"),
          std::move(weighting),
          description.integer("shortest"),
          description.integer("longest"),
          description.number("pace_penalty")};
}

}  // namespace

Description description_of(const MotionDescriptor& descriptor) {
  const JointLayout& layout = descriptor.layout();
  const MotionRecipe& recipe = descriptor.recipe();
  std::vector<Size> points, measurements, components;
  std::vector<Description> groups;
  for (const Bone& point : recipe.points) points.insert(points.end(), {point.start, point.end});
  for (const GroupRecipe& group : recipe.groups) groups.push_back(group_description(group));
  for (const Measurement& each : recipe.measurements) {
    measurements.insert(measurements.end(), {Size(each.quantity), each.from, each.to, each.group,
                                             each.component_count, Size(each.skipped)});
    for (Size at = 0; at < each.component_count; ++at) {
      components.push_back(Size(each.components[at]));
    }
  }
  return Description()
      .set_number("fps", descriptor.fps())
      .set_integer("up_axis", layout.up.axis)
      .set_integer("up_sign", layout.up.sign)
      .set_integer("longest_bridge", layout.longest_bridge)
      .set("cost_if_bridged", layout.cost_if_bridged)
      .set("points", points)
      .set("groups", groups)
      .set("measurements", measurements)
      .set("components", components)
      .set_integer("from_above", recipe.from_above);
}

std::shared_ptr<const MotionDescriptor> descriptor_from(const Description& description, Size joints,
                                                        Size dimensions) {
  const JointLayout layout{joints, up_axis_from(description, dimensions),
                           description.integer("longest_bridge", 0, kLongestBridge),
                           description.numbers<float>("cost_if_bridged")};
  MotionRecipe recipe{{}, {}, measurements_from(description), description.flag("from_above")};
  for (const auto& [start, end] : table<2>(description, "points")) {
    recipe.points.push_back({start, end});
  }
  for (const Description& each : description.parts("groups")) {
    recipe.groups.push_back(group_from(each));
  }
  return std::make_shared<MotionDescriptor>(layout, std::move(recipe), description.number("fps"));
}

Description description_of(const MotionPattern& pattern) {
  const PatternRecipe& recipe = pattern.recipe();
  const Weighting& weighting = recipe.weighting;
  return Description()
      .set("rows", recipe.rows)
      .set("times", recipe.times)
      .set("weights", weighting.weights)
      .set("missing_costs", weighting.missing_costs)
      .set_integer("first_motion", weighting.first_motion)
      .set_number("stillness", weighting.stillness)
      .set_number("slack", weighting.slack)
      .set_number("absence", weighting.absence)
      .set_number("tolerated", weighting.tolerated)
      .set_number("lacking_share", weighting.lacking.share)
      .set_number("lacking_distance", weighting.lacking.distance)
      .set_integer("shortest", recipe.shortest)
      .set_integer("longest", recipe.longest)
      .set_number("pace_penalty", recipe.pace_penalty);
}

Examples examples_from(const Description& description, const Header& header, Size least_label) {
  Examples found{
      descriptor_from(description.part("descriptor"), header.joints(), header.dimensions), {}};
  for (const Description& each : description.parts("variants")) {
    const auto pattern = std::make_shared<MotionPattern>(pattern_recipe_from(each.part("pattern")));
    expect(pattern->query().raw_features() == found.descriptor->features(), "a pattern",
           "must have its descriptor's features");
    const std::vector<float> poses = each.numbers<float>("poses", true);
    expect(std::ssize(poses) % (header.joints() * header.dimensions) == 0, "poses",
           "must hold whole frames");
    found.variants.emplace_back(
        pattern, packed_frames(std::span(poses), header.joints(), header.dimensions),
        each.integers("compared_joints"), pattern->recipe().weighting.lacking,
        each.number("seconds", 0, kLongestExampleInFrames / header.fps), header.fps,
        each.integer("label", least_label, std::ssize(header.labels) - 1), each.flag("mirrored"));
  }
  expect(!found.variants.empty(), "variants", "must not be empty");
  return found;
}

}  // namespace poseseek::prepared
