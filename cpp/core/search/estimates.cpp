#include "core/search/estimates.hpp"

#include <limits>
#include <queue>
#include <stdexcept>

namespace poseseek {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();
constexpr Size kTaskSections = 32;
// Variants are evened out at their estimates of this rank, which is about half of a short list.
constexpr Size kEvenRank = 100;

// Leaves only the estimates of chunks in which a window of `shortest` frames or more can end.
void rule_out_others(std::span<const Extent> extents, Size shortest, std::span<float> estimates) {
  Size chunk = 0;
  const auto rule_out_until = [&](Size stop) {
    for (; chunk < std::min(stop, std::ssize(estimates)); ++chunk) estimates[chunk] = kNever;
  };
  for (const Extent& extent : extents) {
    if (extent.count < shortest) continue;
    rule_out_until((extent.first + shortest - 1) / kChunkFrames);
    chunk = std::max(chunk, ceil_div(extent.first + extent.count, kChunkFrames));
  }
  rule_out_until(std::ssize(estimates));
}

// The estimate that has kEvenRank, or the highest if there are fewer, or else 0.
float low_estimate(std::span<const float> estimates) {
  std::priority_queue<float> lowest;
  for (const float own : estimates) {
    if (!(own > 0 && own < (std::ssize(lowest) < kEvenRank ? kNever : lowest.top()))) continue;
    lowest.push(own);
    if (std::ssize(lowest) > kEvenRank) lowest.pop();
  }
  return lowest.empty() ? 0 : lowest.top();
}

// An estimate of 0 means that there is none, so it neither changes nor comes about.
float lowered(float estimate, float by) {
  return std::max(estimate - by, std::min(estimate, std::numeric_limits<float>::min()));
}

}  // namespace

Estimates::Estimates(std::span<const std::shared_ptr<const CoarseQuery>> variants,
                     std::vector<CoarseShard> shards, Execution& execution)
    : reach_(kNever) {
  if (variants.empty()) throw std::invalid_argument("estimates need at least one variant");
  const CoarseLayout& layout = variants[0]->layout();
  const Size section_chunks = layout.section_frames() / kChunkFrames;
  Size shortest = std::numeric_limits<Size>::max(), sections = 0;
  for (const auto& variant : variants) {
    shortest = std::min(shortest, variant->shortest());
    reach_ = std::min(reach_, variant->reach());
  }
  const Size bytes = layout.section_bytes();
  std::vector<std::pair<Size, Size>> tasks;  // the shard and the first section
  for (Size index = 0; const CoarseShard& shard : shards) {
    const Size count = shard.sections.size / bytes;
    for (Size first = 0; first < count; first += kTaskSections) tasks.emplace_back(index, first);
    sections += count;
    const Size chunks = std::max(count * section_chunks, ceil_div(shard.frames, kChunkFrames));
    first_chunks_.push_back(first_chunks_[index++] + chunks);
  }
  const auto estimates_of = [&](const CoarseQuery& variant) {
    std::vector<float> values(first_chunks_.back());
    const int workers = execution.workers(
        std::ssize(tasks), variant.nanoseconds_per_section() * static_cast<double>(sections));
    execution.run(std::ssize(tasks), workers, [&](Size task, int) {
      execution.checkpoint();
      const auto [index, first] = tasks[task];
      const StoredFile& file = shards[index].sections;
      const Size stop = std::min(first + kTaskSections, file.size / bytes);
      float* const own = &values[first_chunks_[index]];
      std::fill(own + first * section_chunks, own + stop * section_chunks, kNever);
      PieceReader reader(bytes);
      CoarseQuery::Pass pass(variant, first ? reader.piece(file, first - 1) : nullptr);
      for (Size section = first; section < stop; ++section)
        pass.lower(reader.piece(file, section), own + section * section_chunks);
    });
    for (Size index = 0; index < std::ssize(shards); ++index) {
      rule_out_others(
          shards[index].extents, shortest,
          {values.data() + first_chunks_[index], values.data() + first_chunks_[index + 1]});
    }
    return values;
  };
  values_ = estimates_of(*variants[0]);
  float low = variants.size() > 1 ? low_estimate(values_) : 0;
  for (const auto& variant : variants.subspan(1)) {
    const std::vector<float> own = estimates_of(*variant);
    const float own_low = low_estimate(own), even = std::min(low, own_low);
    for (std::size_t at = 0; at < own.size(); ++at)
      values_[at] = std::min(lowered(values_[at], low - even), lowered(own[at], own_low - even));
    low = even;
  }
  for (CoarseShard& shard : shards) extents_.push_back(std::move(shard.extents));
}

}  // namespace poseseek
