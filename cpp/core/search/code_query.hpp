// A query made ready for the cost tile in bytes (kernels/search/code_cost.hpp).
#pragma once

#include "core/search/codes.hpp"
#include "core/search/query.hpp"

namespace poseseek {

// Costs come out in levels, which are whole multiples of cost_per_level(). Weights are rounded
// down, and slack() is the most that all other rounding can add to a window. So a window's true
// cost is at least (the sum of its rows' levels) * cost_per_level() - slack().
//
// A run of rows may share one row of costs, that of a stand-in. By the triangle inequality a row
// costs at least what its stand-in does, less the distance between the two, which joins the slack.
class CodeQuery {
 public:
  // With more planes, a sum could overflow.
  static constexpr Size kMostPlanes = 4096;

  // Run i is the rows [runs[i], runs[i + 1]). `sample` is (planes, frames) of the codes to be
  // bounded. It only helps to choose stand-ins, and may be empty.
  CodeQuery(const Query<float>& query, const Codebook& codebook, std::span<const Size> runs,
            std::span<const Code> sample);

  CodeRowsAndBiases view() const;
  double cost_per_level() const { return cost_per_level_; }
  double slack() const { return slack_; }
  Size planes() const { return std::ssize(groups_) * kGroupPlanes; }

 private:
  // The query's side of one plane of codes. `values` has an unrounded code for each row, or NaN
  // where the row leaves the plane out.
  struct Target {
    Size plane;
    double step;  // the cost of one code's difference
    double centre, missing_cost;
    bool rate;
    std::vector<double> values;
  };
  static std::vector<Target> targets(const Query<float>& query, const Codebook& codebook,
                                     std::span<const Size> runs);
  // Gives each plane a whole-number weight, and lowers its `step` to match. Returns the cost that
  // one unit of a row's finished sum stands for.
  double add_groups(std::span<Target> targets, Size plane_stride);
  void add_bias_terms(std::span<const Target> targets, double stillness);

  std::vector<PlaneGroup> groups_;
  GapSets gaps_;
  std::vector<Code> values_, bias_terms_;
  std::vector<std::int32_t> starts_, zeros_, planes_;
  std::vector<Size> first_term_{0};
  std::vector<float> factors_;
  int finest_, shift_;
  double cost_per_level_, slack_ = 0;
};

}  // namespace poseseek
