// A pattern pooled like an index's coarse level, which estimates its distances there.
#pragma once

#include "core/search/coarse_level.hpp"
#include "core/search/pattern.hpp"

namespace poseseek {

// An estimate is no bound: it lacks the sensor's noise and has the quantiser's. It serves to rank.
class CoarseQuery {
 public:
  // Null for a pattern that gives no placements or takes very long steps, and on a processor
  // without a byte shuffle.
  static std::shared_ptr<CoarseQuery> of(const Pattern<float>& pattern, const CoarseLayout& layout);

  // One thread's working memory.
  class Pass {
   public:
    // Ready for the section that follows `previous`, or for a shard's first if that is null.
    Pass(const CoarseQuery& query, const std::uint8_t* previous);
    // Takes the next section, and lowers the estimate for the windows that end in each chunk.
    void lower(const std::uint8_t* section, float* estimates);

   private:
    void scan(const std::uint8_t* section, Size first_tile);

    const CoarseQuery& query_;
    const CoarseKernels& kernels_;
    Buffer<float> centroids_;
    Buffer<std::uint8_t> tables_, names_;
    Buffer<Level> costs_, tails_, least_{kSectionTiles * kColumns};
    CoarseCosts view_;
    std::vector<Size> offsets_;
  };

  const CoarseLayout& layout() const { return layout_; }
  Size shortest() const { return shortest_; }
  // Rows' costs saturate, so estimates beyond this distance tell places apart badly.
  double reach() const;
  double nanoseconds_per_section() const {
    return 0.003 * static_cast<double>(kSectionFrames * rows_ * (std::ssize(subspaces_) + 15));
  }

 private:
  CoarseQuery(const Pattern<float>& pattern, const RowPlacements<float>& placements,
              const CoarseLayout& layout);
  // Pooled row r is the mean of the query's rows [first_row(r), first_row(r + 1)).
  Size first_row(Size row) const { return row * fine_rows_ / rows_; }
  void add_features(const Query<float>& query);
  // Puts last the subspaces in which the query changes least.
  void find_steady_subspaces();
  void add_absence(const FeatureScaling<float>& scaling);
  void add_steps(std::span<const StepRange<float>> steps);
  void add_slopes(std::span<const Size> frames_to_end);

  CoarseLayout layout_;
  Size shortest_, longest_, fine_rows_, rows_, first_steady_;
  double cost_per_level_, mean_factor_, least_distance_;
  std::vector<CoarseSubspace> subspaces_;
  std::vector<CoarseTerm> terms_;
  float missing_factor_ = 0;
  Level tolerated_ = 0, absence_ = 0;
  // As in RowPlacements, but in pooled frames and rows.
  std::vector<Size> frames_to_end_;
  std::vector<StepRange<Level>> steps_;
};

}  // namespace poseseek
