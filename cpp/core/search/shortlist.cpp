#include "core/search/shortlist.hpp"

#include <limits>
#include <stdexcept>

namespace poseseek {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();
// The chunks that are bounded in any case: so many, and more for each wanted match.
constexpr double kFewestChunks = 200, kChunksAMatch = 5;
// In a large index at least this share of all chunks is, since more rivals crowd ahead of a match.
constexpr double kLeastShare = 0.008;
// With fewer planes than this, the quantiser's errors cancel less and a chunk is quicker to bound.
// So the fewest chunks grow in proportion, up to a limit.
constexpr double kManyPlanes = 80, kMostGrowth = 4;
// The places with the best bounds show how far down the estimates a good one can stand. So many
// more than were wanted are judged, even if they are beyond the limit on the distance by a factor.
constexpr Size kFewestWanted = 10, kMoreJudged = 30;
constexpr double kNearlyWithin = 1.15;
// Estimates are followed this many times as far as it took to find those places. Few could have
// turned up early by luck, so they get the wider margins.
constexpr double kLeastMargin = 1.5, kMostMargin = 2.7;
// The chunks that may then be scored from the poses: so many, and more for each wanted match.
constexpr double kFewestScored = 10, kScoredAMatch = 10;
// A match from beyond this share of either list may well have a rival that was left off.
constexpr double kVouchedShare = 0.75;
// An exact search takes about as long as bounding this share of all chunks.
constexpr double kMostBounded = 0.4;
// Good matches rule nothing out if this share of all chunks is estimated within a factor of them.
constexpr double kMostlyAlike = 0.9, kAlike = 1.02;
// Rounding the codes lowers a bound by all of its slack on average, and hardly ever by less than
// this share of it.
constexpr double kSureSlack = 0.7;
// The codes that a task has read should still be in the cache when it bounds them.
constexpr Size kTaskChunks = 64;
constexpr Size kSampledEstimates = 8192;

// The value that has this rank, counted from 0, or infinity if there are too few.
float ranked(std::vector<float>& values, double rank) {
  if (!(rank < static_cast<double>(values.size()))) return kNever;
  const auto at = values.begin() + static_cast<Size>(rank);
  std::ranges::nth_element(values, at);
  return *at;
}

// Sets the bounds of chunks that are in the order of shards and frames.
template <class Chunk>
void bound_chunks(const Bounds& variants, std::span<const StoredFile> shards,
                  std::span<Chunk> chunks, Execution& execution) {
  const Size chunk_bytes = variants[0]->planes() * kChunkFrames;
  std::vector<std::span<Chunk>> tasks;  // each within one shard
  for (Chunk& chunk : chunks) {
    if (chunk.number >= shards[chunk.shard].size / chunk_bytes) continue;
    chunk.bound = kNever;
    if (tasks.empty() || tasks.back()[0].shard != chunk.shard || tasks.back().size() == kTaskChunks)
      tasks.emplace_back(&chunk, 0);
    tasks.back() = {tasks.back().data(), tasks.back().size() + 1};
  }
  double pace = 0;
  for (const auto& variant : variants)
    pace += variant->nanoseconds_per_frame() * static_cast<double>(1 + variant->warm_up_chunks());
  const int workers = execution.workers(std::ssize(tasks),
                                        pace * static_cast<double>(chunks.size() * kChunkFrames));
  struct Workspace {
    Workspace(const Bound& bound, Size bytes) : pass(bound), reader(bytes) {}
    Bound::Pass pass;
    PieceReader reader;
  };
  for (const auto& variant : variants) {
    std::vector<std::optional<Workspace>> workspaces(workers);
    execution.run(std::ssize(tasks), workers, [&](Size task, int worker) {
      const std::span<Chunk> own = tasks[task];
      std::vector<Size> numbers;
      for (const Chunk& chunk : own) numbers.push_back(chunk.number);
      std::vector<float> bounds(own.size() * kChunkBounds);
      std::optional<Workspace>& work = workspaces[worker];
      if (!work) work.emplace(*variant, chunk_bytes);
      const Code* const codes =
          work->reader.gather(shards[own[0].shard], numbers, variant->warm_up_chunks());
      work->pass.run(codes, numbers, bounds.data());
      for (std::size_t at = 0; at < bounds.size(); ++at)
        own[at / kChunkBounds].bound = std::min(own[at / kChunkBounds].bound, bounds[at]);
    });
  }
}

}  // namespace

Shortlist::Shortlist(const Bounds& variants, const Estimates& estimates,
                     std::span<const StoredFile> shards, const Goal& goal, Execution& execution)
    : shortest_(std::numeric_limits<Size>::max()), slack_(kNever) {
  if (variants.empty() || goal.most < 1 || std::ssize(shards) != estimates.shards())
    throw std::invalid_argument("a shortlist needs bounds, a goal, and every shard's codes");
  for (const auto& variant : variants) {
    shortest_ = std::min(shortest_, variant->shortest());
    longest_ = std::max(longest_, variant->longest());
    slack_ = std::min(slack_, kSureSlack * variant->slack());
  }
  serves_ = follow_estimates(variants, estimates, shards, goal, execution);
  if (serves_) choose_stretches(estimates, goal);
}

bool Shortlist::follow_estimates(const Bounds& variants, const Estimates& estimates,
                                 std::span<const StoredFile> shards, const Goal& goal,
                                 Execution& execution) {
  const Size stride = std::ssize(estimates.all()) / kSampledEstimates | 1;
  std::vector<float> sample;
  for (Size at = 0; at < std::ssize(estimates.all()); at += stride) {
    if (const float own = estimates.all()[at]; own > 0 && own < kNever) sample.push_back(own);
  }
  const double affordable = kMostBounded * static_cast<double>(sample.size() * stride);
  // Under a limit on the distance, the number of matches shows only as they are found.
  const Size expected = goal.max_distance < kNever ? std::min(goal.most, kFewestWanted) : goal.most;
  const double growth = std::clamp(
      kManyPlanes / static_cast<double>(variants[0]->compared_planes()), 1.0, kMostGrowth);
  // The variants share the list evenly.
  const double lists = std::max(growth, static_cast<double>(variants.size()));
  const double fewest = goal.thorough ? kFewestChunks * lists : kFewestScored;
  double aim = chunks_a_place() * (fewest + kChunksAMatch * static_cast<double>(expected));
  if (goal.thorough) aim = std::max(aim, kLeastShare * static_cast<double>(sample.size() * stride));
  for (;;) {
    if (aim > affordable) return false;
    const float ceiling = ranked(sample, aim / static_cast<double>(stride));
    if (goal.thorough && !(ceiling < estimates.reach())) return false;
    if (!goal.thorough && ranked(sample, kMostlyAlike * sample.size()) <= kAlike * ceiling)
      return false;
    const Size before = std::ssize(chunks_);
    add_chunks(estimates, ceiling);
    // Where estimates tie, any few of those chunks give good matches.
    if (!goal.thorough) chunks_.resize(std::min(chunks_.size(), static_cast<std::size_t>(2 * aim)));
    if (static_cast<double>(chunks_.size()) > affordable) {
      chunks_.resize(before);
      return false;
    }
    bound_chunks(variants, shards, std::span(chunks_).subspan(before), execution);
    std::ranges::inplace_merge(chunks_, chunks_.begin() + before, {}, [](const Chunk& chunk) {
      return std::pair{chunk.shard, chunk.number};
    });
    if (!goal.thorough) return true;
    const double needed = needed_depth(goal);
    const auto listed = static_cast<double>(
        std::ranges::count_if(chunks_, [](const Chunk& chunk) { return chunk.estimate > 0; }));
    if (needed <= listed) return true;
    // The sample gives a count only roughly, so the aim is corrected by what it gave last time.
    aim = std::max(aim * 1.05 * std::min(needed / listed, kMostMargin),
                   aim + static_cast<double>(stride));
  }
}

void Shortlist::add_chunks(const Estimates& estimates, float ceiling) {
  constexpr Size kRun = 32;
  for (Size shard = 0; shard < estimates.shards(); ++shard) {
    const std::span<const float> own = estimates.of_shard(shard);
    for (Size first = 0; first < std::ssize(own); first += kRun) {
      const Size stop = std::min(first + kRun, std::ssize(own));
      int low = 0;  // counting first is quicker, since the compiler vectorises it
      for (Size number = first; number < stop; ++number) low += own[number] <= ceiling;
      for (Size number = first; low && number < stop; ++number) {
        if (own[number] > ceiling_ && own[number] <= ceiling)
          chunks_.push_back({shard, number, own[number], 0});
      }
    }
  }
  ceiling_ = std::max(ceiling_, ceiling);
}

double Shortlist::needed_depth(const Goal& goal) const {
  // A match lowers the bounds of its neighbours too, so only the lowest of those counts.
  std::vector<std::pair<float, float>> places;  // the bound and the estimate
  const auto adjoin = [&](Size at) {
    return at > 0 && at < std::ssize(chunks_) && chunks_[at - 1].shard == chunks_[at].shard &&
           chunks_[at - 1].number + 1 == chunks_[at].number;
  };
  Size within = 0;
  for (Size at = 0; at < std::ssize(chunks_); ++at) {
    const float own = chunks_[at].bound;
    const bool lowest = !(adjoin(at) && chunks_[at - 1].bound <= own) &&
                        !(adjoin(at + 1) && chunks_[at + 1].bound < own);
    if (!lowest || own == 0 || own > kNearlyWithin * goal.max_distance) continue;
    places.emplace_back(own, chunks_[at].estimate);
    within += own + slack_ <= goal.max_distance;
  }
  if (const Size judged = std::max(kFewestWanted, std::min(goal.most, within)) + kMoreJudged;
      judged < std::ssize(places)) {
    std::ranges::nth_element(places, places.begin() + judged);
    places.resize(judged);
  }
  float worst = 0;
  for (const auto& [bound, estimate] : places) worst = std::max(worst, estimate);
  const Size depth = std::ranges::count_if(
      chunks_, [&](const Chunk& chunk) { return chunk.estimate > 0 && chunk.estimate <= worst; });
  const double luck =
      kFewestWanted / static_cast<double>(std::max(kFewestWanted, std::ssize(places)));
  return static_cast<double>(depth) * std::max(kLeastMargin, 1 + (kMostMargin - 1) * luck);
}

void Shortlist::choose_stretches(const Estimates& estimates, const Goal& goal) {
  std::vector<float> bounds, followed;
  for (const Chunk& chunk : chunks_) {
    if (chunk.bound != 0) bounds.push_back(chunk.bound);
    if (chunk.estimate != 0) followed.push_back(chunk.estimate);
  }
  const auto most = static_cast<double>(goal.most);
  const double scored =
      chunks_a_place() * (goal.thorough ? kFewestScored + kScoredAMatch * most : 2 * most);
  const float highest = ranked(bounds, scored);
  const float vouched_bound = ranked(bounds, kVouchedShare * scored);
  const float vouched_estimate =
      ranked(followed, kVouchedShare * static_cast<double>(followed.size()));
  for (const Chunk& chunk : chunks_) {
    const double bound = chunk.bound > 0 ? chunk.bound + slack_ : 0;
    if (chunk.bound > highest || bound > goal.max_distance) continue;
    if (!goal.thorough && static_cast<double>(stretches_.size()) > 2 * scored) break;
    const std::span<const Extent> extents = estimates.extents(chunk.shard);
    const Size first = chunk.number * kChunkFrames, stop = first + kChunkFrames;
    auto extent = std::ranges::partition_point(
        extents, [&](const Extent& each) { return each.first + each.count <= first; });
    for (; extent != extents.end() && extent->first < stop; ++extent) {
      const Size own_stop = std::min(stop - extent->first, extent->count);
      if (own_stop < shortest_) continue;
      const Size position = extent - extents.begin();
      if (recordings_.empty() || recordings_.back().shard != chunk.shard ||
          recordings_.back().position != position) {
        recordings_.push_back({chunk.shard, position, *extent});
      }
      stretches_.push_back({std::ssize(recordings_) - 1, std::max<Size>(0, first - extent->first),
                            own_stop, static_cast<float>(bound)});
      vouched_.push_back(chunk.bound <= vouched_bound && chunk.estimate <= vouched_estimate);
    }
  }
}

bool Shortlist::vouches_for(Size recording, Size frame) const {
  const auto stretch = std::ranges::partition_point(stretches_, [&](const BoundedStretch& each) {
    return std::pair{each.recording, each.stop} <= std::pair{recording, frame};
  });
  return vouched_.at(stretch - stretches_.begin());
}

std::vector<std::array<Size, 3>> Shortlist::frames_read() const {
  std::vector<std::array<Size, 3>> read;
  for (const Chunk& chunk : chunks_) {
    const Size first = chunk.number * kChunkFrames;
    read.push_back({chunk.shard, std::max<Size>(0, first - longest_), first + kChunkFrames});
  }
  return read;
}

}  // namespace poseseek
