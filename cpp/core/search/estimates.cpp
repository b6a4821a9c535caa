#include "core/search/estimates.hpp"

#include <limits>
#include <stdexcept>

namespace poseseek {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();
constexpr Size kTaskSections = 32;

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

}  // namespace

Estimates::Estimates(std::span<const std::shared_ptr<const CoarseQuery>> variants,
                     std::vector<CoarseShard> shards, Execution& execution)
    : reach_(kNever) {
  if (variants.empty()) throw std::invalid_argument("estimates need at least one variant");
  const CoarseLayout& layout = variants[0]->layout();
  const Size section_chunks = layout.section_frames() / kChunkFrames;
  Size shortest = std::numeric_limits<Size>::max(), sections = 0;
  double pace = 0;
  for (const auto& variant : variants) {
    shortest = std::min(shortest, variant->shortest());
    reach_ = std::min(reach_, variant->reach());
    pace += variant->nanoseconds_per_section();
  }
  std::vector<std::pair<Size, Size>> tasks;  // the shard and the first section
  for (Size index = 0; const CoarseShard& shard : shards) {
    for (Size first = 0; first < shard.section_count; first += kTaskSections)
      tasks.emplace_back(index, first);
    sections += shard.section_count;
    const Size chunks =
        std::max(shard.section_count * section_chunks, ceil_div(shard.frames, kChunkFrames));
    first_chunks_.push_back(first_chunks_[index++] + chunks);
  }
  values_.resize(first_chunks_.back());
  const int workers = execution.workers(std::ssize(tasks), pace * static_cast<double>(sections));
  execution.run(std::ssize(tasks), workers, [&](Size task, int) {
    const auto [index, first] = tasks[task];
    const CoarseShard& shard = shards[index];
    const Size stop = std::min(first + kTaskSections, shard.section_count);
    float* const own = &values_[first_chunks_[index]];
    std::fill(own + first * section_chunks, own + stop * section_chunks, kNever);
    for (const auto& variant : variants) {
      execution.checkpoint();
      CoarseQuery::Pass pass(*variant, shard.sections, first);
      for (Size section = first; section < stop; ++section)
        pass.lower(shard.sections + section * layout.section_bytes(),
                   own + section * section_chunks);
    }
  });
  for (Size index = 0; CoarseShard& shard : shards) {
    rule_out_others(
        shard.extents, shortest,
        {values_.data() + first_chunks_[index], values_.data() + first_chunks_[index + 1]});
    extents_.push_back(std::move(shard.extents));
    ++index;
  }
}

}  // namespace poseseek
