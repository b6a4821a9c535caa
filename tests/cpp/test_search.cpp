// Search against plain loops, and the index's bounds against search.
#include <cmath>
#include <numeric>
#include <random>

#include "check.hpp"
#include "core/search/motion.hpp"
#include "core/search/profile.hpp"
#include "core/search/ranking.hpp"
#include "core/search/shortlist.hpp"
#include "core/search/sieve.hpp"
#include "core/search/spotter.hpp"
#include "core/search/transform.hpp"

using namespace poseseek;

namespace {

constexpr Size kJoints = 11, kBones = kJoints - 1, kFrames = 9001, kFirst = 4100, kRows = 30;
constexpr float kNever = std::numeric_limits<float>::infinity();
constexpr UpAxis kUp{3, 1, 1};

template <class T>
std::vector<T> wandering_joints() {
  std::mt19937 random(0);
  std::normal_distribution<double> step(0, 0.15);
  std::vector<double> phase(kJoints * 3);
  std::vector<T> joints;
  for (Size at = 0; at < kFrames * kJoints * 3; ++at) {
    const Size value = at % (kJoints * 3);
    joints.push_back(static_cast<T>(std::sin(phase[value] += step(random)) + value % 7));
  }
  return joints;
}

template <class T>
Frames<T> view(const T* data, Size count, Size groups, Size values) {
  return {data, count, groups, values, groups * values, values, 1};
}

std::vector<Bone> chain() {
  std::vector<Bone> bones;
  for (Size joint = 0; joint < kBones; ++joint) bones.push_back({joint, joint + 1});
  return bones;
}

template <class T>
void test_profile() {
  Execution execution(3);
  const std::vector<T> joints = wandering_joints<T>();
  std::vector<T> series(kFrames * kBones * 2), window(kRows * kBones * 2);
  bone_directions<T>(view(joints.data(), kFrames, kJoints, 3), chain(), kUp, false, series.data(),
                     execution);
  for (Size at = 0; at < kFrames * kBones; at += 13) {
    const T* start = &joints[(at + at / kBones) * 3];
    const double x = start[3] - start[0], y = start[4] - start[1], z = start[5] - start[2];
    CHECK(std::abs(series[2 * at] - std::hypot(x, z) / std::hypot(x, y, z)) < 1e-5);
    CHECK(std::abs(series[2 * at + 1] + y / std::hypot(x, y, z)) < 1e-5);
  }
  const Frames<T> query = view(&series[kFirst * kBones * 2], kRows, kBones, 2);
  for (const bool linear : {false, true}) {
    const std::vector<Size> lengths{17, 30, 55};
    std::vector<T> profile(3 * kFrames);
    const std::vector<T*> rows{&profile[0], &profile[kFrames], &profile[2 * kFrames]};
    const Pyramid<T> pyramid({query, {std::vector<double>(kBones * 2, 1), {}, 2}}, lengths, linear);
    pyramid_profile<T>(pyramid, view(series.data(), kFrames, kBones, 2), rows, execution);
    CHECK(rows[1][kFirst] == 0 && std::isinf(rows[1][kFrames - 29]));
    for (Size scale = 0; scale < 3; ++scale) {
      for (Size start = 0; start + lengths[scale] <= kFrames; start += 31) {
        resample(view(&series[start * kBones * 2], lengths[scale], kBones, 2), kRows, linear,
                 window.data(), execution);
        double sum = 0;
        for (Size at = 0; at < std::ssize(window); ++at)
          sum += std::abs(window[at] - query.data[at]);
        CHECK(std::abs(rows[scale][start] - sum / (kRows * kBones)) < 1e-5);
      }
    }
  }
}

// The scan changes between bounds and exact distances every few tiles, and also after just one.
void test_linear_bounds() {
  constexpr Size kFeatures = kJoints * 3;
  std::vector<float> series = wandering_joints<float>();
  for (std::size_t at = 5; at < series.size(); at += 197) series[at] = std::nanf("");
  const Weighting weighting{.weights = std::vector<double>(kFeatures, 1),
                            .missing_costs = std::vector<double>(kFeatures, 0.7),
                            .absence = 2,
                            .tolerated = 0.01};
  const Frames<float> all = view(series.data(), kFrames, kFeatures, 1);
  const Frames<float> query = view(&series[kFirst * kFeatures], kRows, kFeatures, 1);
  const Pyramid<float> pyramid({query, weighting}, {17, 30, 55, 200}, true);
  const auto exact = pyramid.scan(), changing = pyramid.scan();
  for (const auto& scan : {exact.get(), changing.get()}) scan->restart(false);
  Size lower = 0, equal = 0;
  for_raw_tiles<float>(all, nullptr, [&](Size frame, const RawTile<float>& raw) {
    const Size turn = frame / kTileFrames % 12;
    changing->set_rough(turn < 4 || turn == 10);
    Lookahead none;
    const auto expected = exact->advance(raw, none), found = changing->advance(raw, none);
    for (Size scale = 0; scale < 4; ++scale) {
      for (Size at = 0; at < raw.count; ++at) {
        const float distance = expected[scale].distance[at], own = found[scale].distance[at];
        CHECK(own <= distance && own >= distance - 0.1f);
        ++(own < distance ? lower : equal);
      }
    }
  });
  CHECK(lower > kFrames && equal > kFrames);
}

std::shared_ptr<MotionDescriptor> chain_motion(const JointLayout& layout) {
  MotionRecipe recipe;
  for (Size joint = 0; joint < kJoints; ++joint) recipe.points.push_back({joint, joint});
  recipe.groups.emplace_back().size_bones = {{0, 1, 1}, {1, 2, 1}};
  for (const Quantity quantity : {Quantity::direction, Quantity::velocity, Quantity::tilt}) {
    for (const Bone& bone : chain())
      recipe.measurements.push_back({quantity, bone.start, bone.end, 0, 1, {Component::up}});
  }
  return std::make_shared<MotionDescriptor>(layout, recipe, 30);
}

// The recording's codes, followed by its planes in other orders, which match nothing. That makes a
// shard large enough for a rough bound and for a shortlist.
void test_large_shard(const Plan& plan, const Codebook& codebook, std::vector<Code> codes,
                      const Frames<float>& recording, const Window& best) {
  Execution execution(3);
  const Size size = std::ssize(codes);
  for (Size at = 0; at < 20 * size; ++at)
    codes.push_back(codes[(at + (1 + at / size % 4) * 2 * kChunkFrames) % size]);
  const Size tiles = std::ssize(codes) / (codebook.planes() * kCodeFrames),
             frames = tiles * kCodeFrames;
  const Bounds bound{Bound::of(plan.patterns[0], codebook)};
  CHECK(bound[0]->rough(codes.data(), tiles, 0.05) != nullptr);
  std::vector<float> full(frames / kBoundFrames), rough(full.size());
  const SievedSearch searches[] = {{bound, kNever, 0, full.data()}, {bound, 0.05, 1, rough.data()}};
  lower_bounds(searches, codes.data(), tiles, execution);
  const Size own = (best.stop - 1) / kBoundFrames;
  CHECK(rough != full && rough[own] == full[own] && full[own] <= best.distance);

  // A thread bounds one shard after another, and which ones differs from search to search.
  Bound::Pass pass(*bound[0]);
  for (const Size earlier : {3, 17, 40}) {
    const Size start = 0;
    float bounds[kChunkBounds];
    pass.run(codes.data(), {&earlier, 1}, bounds);
    pass.run(codes.data(), {&start, 1}, bounds);
    CHECK(std::ranges::equal(bounds, std::span(full).first(kChunkBounds)));
  }

  const CoarseLayout layout(codebook, std::vector<float>(codebook.planes(), 1), 15);
  const Size count = ceil_div(frames, layout.section_frames());
  std::vector<std::uint8_t> sections(count * layout.section_bytes());
  layout.encode(codes.data(), tiles, sections.data(), execution);
  const std::shared_ptr<const CoarseQuery> query = CoarseQuery::of(*plan.patterns[0], layout);
  const Estimates estimates(
      {&query, 1}, {{{std::ssize(sections), sections.data()}, frames, {{0, frames}}}}, execution);
  const auto all = estimates.all();
  CHECK(std::ranges::min_element(all) - all.begin() == (best.stop - 1) / kChunkFrames);
  // Every instruction set stores the same bytes and estimates alike.
  static std::map<bool, std::pair<std::vector<std::uint8_t>, std::vector<float>>> first;
  const std::pair result{sections, std::vector(all.begin(), all.end())};
  CHECK(first.emplace(codebook.paired, result).first->second == result);

  const StoredFile shard{std::ssize(codes), codes.data()};
  const Shortlist shortlist(bound, estimates, {&shard, 1}, {1, 0.05, true}, execution);
  CHECK(shortlist.serves() && shortlist.vouches_for(0, best.stop - 1));
  Ranking listed({plan}, {{recording, 0}}, shortlist.stretches());
  CHECK(listed.take(1, 9, execution).at(0) == best);
}

void test_ranking(bool motion) {
  Execution execution(3);
  std::vector<float> joints = wandering_joints<float>();
  for (std::size_t at = 5; at < joints.size(); at += 997) joints[at] = std::nanf("");
  const Frames<float> all = view(joints.data(), kFrames, kJoints, 3);
  const JointLayout layout{kJoints, kUp, 4, std::vector<float>(kJoints, 0)};
  const auto moving = chain_motion(layout);
  Plan plan{motion ? moving : std::shared_ptr<Descriptor>(bone_descriptor(layout, chain())), {}};
  const Size features = plan.descriptor->features();
  std::vector<float> described(kRows * features), bridge_costs(kRows);
  plan.descriptor->describe(all, kFirst, kRows, described.data(), bridge_costs.data(), execution);
  const Frames<float> rows = view(described.data(), kRows, features, 1);
  const std::vector<double> ones(features, 1);
  if (motion) {
    const auto pattern = motion_pattern(*moving, rows, ones, ones, 30, 10, 90);
    plan.patterns.push_back(pattern);
    std::vector<float> curve(kFrames, std::numeric_limits<float>::infinity());
    lower_curve(*moving, *pattern, all, curve.data(), execution);
    ElasticStream stream(*pattern);
    const auto describer = moving->describer();
    for (Size frame = 0; frame < 500; ++frame) {
      stream.load(describer->describe(all, frame, 1));
      stream.advance(0);
      CHECK(stream.distance() == curve[frame]);
    }
    Spotter spotter(moving, {{pattern, 0, 0.01f, 0.1f, 0, kRows}}, 9);
    std::vector<Size> starts;
    const auto report = [&](const Event& event) { starts.push_back(event.start); };
    spotter.push(all, execution, report);
    CHECK(starts == std::vector{kFirst});
    spotter.finish(report);
    CHECK(starts.size() == 1);
  } else {
    plan.patterns.push_back(std::make_shared<Pyramid<float>>(Query<float>(rows, {ones, ones, 2}),
                                                             std::vector<Size>{15, 30, 60}, false));
  }
  const std::vector<Window> scanned = Ranking({plan}, {{all, 0}}).take(8, 9, execution);
  CHECK(scanned.size() == 8 && scanned[0].start == kFirst && scanned[0].stop == kFirst + kRows);

  const Codebook codebook{std::vector<float>(features, -2),
                          std::vector<float>(features, 4.0f / 254), !motion};
  const Size tiles = kFrames / kCodeFrames;
  std::vector<Code> codes(tiles * features * kCodeFrames);
  encode(*plan.descriptor, codebook, all, std::vector<Extent>{{0, kFrames}}, 0, tiles, codes.data(),
         execution);
  std::vector<float> bounds(tiles * kCodeFrames / kBoundFrames);
  const SievedSearch search{{Bound::of(plan.patterns[0], codebook)}, kNever, 8, bounds.data()};
  lower_bounds({&search, 1}, codes.data(), tiles, execution);
  Ranking pruned({plan}, {{all, 0}}, bounds);
  CHECK(pruned.take(1, 9, execution)[0] == scanned[0] && pruned.frames_read().size() < 20);
  CHECK(std::ranges::equal(pruned.take(7, 9, execution), std::span(scanned).subspan(1)));
  test_large_shard(plan, codebook, codes, all, scanned[0]);
}

}  // namespace

int main() {
  on_every_isa([] {
    test_profile<float>();
    test_linear_bounds();
    test_profile<double>();
    test_ranking(false);
    test_ranking(true);
  });
}
