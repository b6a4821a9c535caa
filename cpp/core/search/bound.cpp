#include "core/search/bound.hpp"

#include <cmath>
#include <numeric>

#include "core/byte_kernels.hpp"
#include "core/search/like_rows.hpp"

namespace poseseek {
namespace {

constexpr Size kMostRows = 2048, kMostCosts = Size{4} << 20;
// A rough bound is planned from so many places in the codes, and so many frames of each.
constexpr Size kSampledChunks = 48, kSampledFrames = 2;
// The chunks that a full bound goes over for each that a rough one leaves, with warming up.
constexpr double kChunksASurvivor = 1.7;

// (planes, frames), with a few frames from each of the chunks.
std::vector<Code> sample_of(const Code* codes, const Codebook& codebook,
                            std::span<const Size> chunks) {
  const Size planes = codebook.planes(), frames = std::ssize(chunks) * kSampledFrames;
  std::vector<Code> sample(planes * frames);
  for (Size frame = 0; frame < frames; ++frame) {
    const Code* const own = codebook.chunk_at(codes, chunks[frame / kSampledFrames]) +
                            frame % kSampledFrames * (kChunkFrames / kSampledFrames);
    for (Size plane = 0; plane < planes; ++plane)
      sample[plane * frames + frame] = own[plane * codebook.plane_stride];
  }
  return sample;
}

}  // namespace

Bound::Bound(std::shared_ptr<const Pattern<float>> pattern, Codebook codebook,
             std::span<const Size> runs, std::span<const Code> sample)
    : pattern_(std::move(pattern)),
      codebook_(std::move(codebook)),
      query_(pattern_->query(), codebook_, runs, sample),
      kept_costs_(runs.size() - 1) {
  for (Size run = 0; run < std::ssize(kept_costs_); ++run) cost_rows_.resize(runs[run + 1], run);
  RowPlacements<float> placements = pattern_->placements();
  frames_to_end_ = std::move(placements.frames_to_end);
  for (std::size_t at = 0; at < frames_to_end_.size(); ++at) {
    Size& kept = kept_costs_[cost_rows_[at % cost_rows_.size()]];
    kept = std::max(kept, frames_to_end_[at]);
  }
  for (const StepRange<float>& step : placements.steps) {
    // Rounded down, and small enough that no step's whole penalty overflows a Level.
    const auto level = [&](double penalty) {
      const double most = kTopTotal / static_cast<double>(step.most + 1);
      return static_cast<Level>(std::min(penalty / query_.cost_per_level(), most));
    };
    longest_step_ = std::max(longest_step_, step.most);
    kept_totals_ = padded<Level>(longest_step_);
    steps_.push_back({step.least, step.usual, step.most, level(step.shorter_penalty),
                      level(step.longer_penalty)});
    for (Size length = 0; length <= kShortSteps; ++length) {
      const bool allowed = step.least <= length && length <= step.most;
      penalties_.push_back((allowed ? steps_.back().penalty(length) : kTopTotal) * 0x10001u);
    }
  }
}

std::shared_ptr<Bound> Bound::of(std::shared_ptr<const Pattern<float>> pattern,
                                 const Codebook& codebook) {
  codebook.check(pattern->query().raw_features());
  const Size rows = pattern->query().rows();
  if (rows > kMostRows || rows * pattern->longest() > kMostCosts ||
      codebook.planes() > CodeQuery::kMostPlanes || pattern->placements().empty()) {
    return nullptr;
  }
  std::vector<Size> single_rows(rows + 1);
  std::iota(single_rows.begin(), single_rows.end(), 0);
  return std::shared_ptr<Bound>(new Bound(std::move(pattern), codebook, single_rows, {}));
}

// Measured with AVX-512. Only the ratios matter much.
double Bound::nanoseconds_with(Size cost_rows) const {
  const auto planes = static_cast<double>(query_.planes());
  const auto sums = static_cast<double>(frames_to_end_.size() + 5 * steps_.size());
  return planes * (0.03 + 0.0024 * static_cast<double>(cost_rows)) + 0.005 * sums;
}

std::unique_ptr<Bound> Bound::rough(const Code* codes, Size tiles, double limit) const {
  const Size all = tiles * kTileChunks;
  // Planning takes as long as bounding a few times the sample.
  if (all < 4 * kSampledChunks * (1 + warm_up_chunks())) return nullptr;
  std::vector<Size> chunks;
  for (Size place = 0; place < kSampledChunks; ++place)
    chunks.push_back((2 * place + 1) * all / (2 * kSampledChunks));
  std::vector<float> bounds(kSampledChunks * kChunkBounds);
  Pass(*this).run(codes, chunks, bounds.data());
  const auto surviving = [&](double loss) {
    double count = 0.5;
    for (auto own = bounds.begin(); own < bounds.end(); own += kChunkBounds)
      count += *std::min_element(own, own + kChunkBounds) - loss <= limit;
    return std::min(1.0, kChunksASurvivor * count / kSampledChunks);
  };
  std::vector<Size> best;
  double least = nanoseconds_per_frame();
  for (LikeRows rows(pattern_->query()); rows.join();) {
    const double nanoseconds =
        nanoseconds_with(rows.runs()) + surviving(rows.loss()) * nanoseconds_per_frame();
    if (nanoseconds < least) least = nanoseconds, best = rows.edges();
  }
  if (best.empty()) return nullptr;
  return std::unique_ptr<Bound>(
      new Bound(pattern_, codebook_, best, sample_of(codes, codebook_, chunks)));
}

Bound::Pass::Pass(const Bound& bound)
    : bound_(bound),
      kernels_(kernels<BoundKernels>()),
      cost_kernels_(byte_kernels<CodeCostKernels>()),
      query_(bound.query_.view()),
      scratch_(query_.scratch_vectors() * padded<std::int32_t>(1)),
      costs_(query_.rows.count, std::ranges::max(bound.kept_costs_), kCodeFrames),
      work_(3, bound.kept_totals_, kCodeFrames),
      tails_(std::ssize(bound.steps_) * bound.kept_totals_) {
  const std::size_t rows = bound.cost_rows_.size();
  for (std::size_t at = 0; at < std::max(rows, bound.frames_to_end_.size()); ++at) {
    const Size back = bound.steps_.empty() ? bound.frames_to_end_[at] : 0;
    offsets_.push_back(bound.cost_rows_[at % rows] * costs_.stride() - back);
  }
}

void Bound::Pass::bound_tile(const Code* const* chunks, Level* minima) {
  const Size rows = std::ssize(bound_.cost_rows_);
  Level* const totals = work_.row(2);
  cost_kernels_.costs(chunks, query_, scratch_.data(), costs_.row(), costs_.stride());
  if (bound_.steps_.empty()) {
    kernels_.least_slope(costs_.row(), offsets_.data(), std::ssize(offsets_) / rows, rows, totals);
    kernels_.keep_columns(costs_.row(), costs_.stride(), bound_.kept_costs_.data(),
                          query_.rows.count);
  } else {
    const PathMemory memory{bound_.longest_step_,
                            bound_.kept_totals_,
                            bound_.penalties_.data(),
                            tails_.data(),
                            {work_.row(0), work_.row(1)}};
    kernels_.best_paths(costs_.row(), offsets_.data(), bound_.steps_.data(), rows, memory, totals);
  }
  kernels_.block_minima(totals, minima);
}

// Chunks that are far apart are simply put side by side. Every window that ends in a wanted chunk
// then meets its own frames, and windows that do not exist can only lower a minimum. The first
// chunk also stands in for those before it, so that no bound depends on an earlier run.
void Bound::Pass::run(const Code* codes, std::span<const Size> wanted, float* bounds) {
  if (wanted.empty()) return;
  chunks_.clear();
  targets_.clear();
  const Size warm_up = bound_.warm_up_chunks();
  for (Size next = -warm_up; const Size chunk : wanted) {
    for (next = std::max(next, chunk - warm_up); next <= chunk; ++next) {
      chunks_.push_back(bound_.codebook_.chunk_at(codes, std::max<Size>(0, next)));
      targets_.push_back(next == chunk ? bounds : nullptr);
    }
    bounds += kChunkBounds;
  }
  const Size count = round_up(std::ssize(chunks_), kTileChunks);
  chunks_.resize(count + kTileChunks, chunks_.back());
  targets_.resize(count);

  // A little more is taken off for the scan's own float32 rounding.
  const Query<float>& query = bound_.pattern_->query();
  const double to_distance = query.mean_factor() * (1 - 1e-4);
  const auto factor = static_cast<float>(bound_.query_.cost_per_level() * to_distance);
  const auto slack = static_cast<float>(bound_.query_.slack() * to_distance + 2e-5 -
                                        query.least_distance() * (1 - 1e-4));
  for (Size first = 0; first < count; first += kTileChunks) {
    Level minima[kTileChunks * kChunkBounds];
    bound_tile(&chunks_[first], minima);
    for (Size at = 0; at < kTileChunks; ++at) {
      float* const target = targets_[first + at];
      for (Size block = 0; target && block < kChunkBounds; ++block)
        target[block] = minima[at * kChunkBounds + block] * factor - slack;
    }
  }
}

}  // namespace poseseek
