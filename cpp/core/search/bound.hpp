// Lower bounds on a pattern's distances, from the one-byte codes that an index keeps of each
// feature (codes.hpp). Frames whose bound is worse than the matches so far need not be scanned.
#pragma once

#include "core/search/code_query.hpp"
#include "core/search/pattern.hpp"

namespace poseseek {

// The bounds of one chunk: each is for the windows that end in kBoundFrames of it.
inline constexpr Size kChunkBounds = kChunkFrames / kBoundFrames;

// A pattern converted to whole numbers: its values to codes, and its costs to 16-bit levels. A
// bound is never above the distance that a scan would give.
class Bound {
 public:
  // Null for a pattern that gives no placements, or is too long for a bound to save time.
  static std::shared_ptr<Bound> of(std::shared_ptr<const Pattern<float>> pattern,
                                   const Codebook& codebook);

  // A looser bound that is quicker, since like rows share their costs. It is as loose as pays for
  // ruling out these tiles at the distance `limit`, and null if none does.
  std::unique_ptr<Bound> rough(const Code* codes, Size tiles, double limit) const;

  // One thread's working memory.
  class Pass {
   public:
    explicit Pass(const Bound& bound);
    // Writes kChunkBounds for each of the `wanted` chunks of `codes`, whose numbers must rise.
    void run(const Code* codes, std::span<const Size> wanted, float* bounds);

   private:
    void bound_tile(const Code* const* chunks, Level* minima);

    const Bound& bound_;
    const BoundKernels& kernels_;
    const CodeCostKernels& cost_kernels_;
    const CodeRowsAndBiases query_;
    Buffer<std::int32_t> scratch_;
    Tile<Level> costs_, work_;
    Buffer<Level> tails_;
    std::vector<Size> offsets_;
    std::vector<const Code*> chunks_;
    std::vector<float*> targets_;  // for each of chunks_; null if it is not wanted
  };

  Size planes() const { return codebook_.planes(); }
  Size compared_planes() const { return query_.planes(); }
  Size shortest() const { return pattern_->shortest(); }
  Size longest() const { return pattern_->longest(); }
  Size warm_up_chunks() const { return ceil_div(longest() - 1, kChunkFrames); }
  // The most that rounding the codes takes off a distance.
  double slack() const { return query_.slack() * pattern_->query().mean_factor(); }
  double nanoseconds_per_frame() const { return nanoseconds_with(std::ssize(kept_costs_)); }

 private:
  Bound(std::shared_ptr<const Pattern<float>> pattern, Codebook codebook,
        std::span<const Size> runs, std::span<const Code> sample);

  double nanoseconds_with(Size cost_rows) const;

  std::shared_ptr<const Pattern<float>> pattern_;
  Codebook codebook_;
  CodeQuery query_;
  std::vector<Size> cost_rows_;  // for each row, the row of costs that stands for it
  // As in RowPlacements: only one of these two is filled.
  std::vector<Size> frames_to_end_;
  std::vector<StepRange<Level>> steps_;
  // The columns that later tiles read: for slopes, of each row of costs, and for steps, of totals.
  std::vector<Size> kept_costs_;
  Size kept_totals_ = 0;
  Size longest_step_ = 0;
  std::vector<std::uint32_t> penalties_;  // as in PathMemory
};

// A Bound for each of a search's variants.
using Bounds = std::vector<std::shared_ptr<const Bound>>;

}  // namespace poseseek
