// A query made ready for the cost tile in bytes (kernels/search/code_cost.hpp).
#pragma once

#include "core/search/codes.hpp"
#include "core/search/query.hpp"

namespace poseseek {

// Weights are rounded down, and every other rounding is added up in a slack. So the true costs of
// one frame for each row add up to at least (their levels * cost_per_level - slack).
class CodeQuery {
 public:
  // With more planes, a sum could overflow.
  static constexpr Size kMostPlanes = 4096;

  CodeQuery(const Query<float>& query, const Codebook& codebook);

  CodeRowsAndBiases view() const;
  double cost_per_level() const { return cost_per_level_; }
  double slack() const { return slack_; }
  Size values() const { return std::ssize(values_); }

 private:
  // What a plane is compared with, in codes. NaN where a row leaves it out.
  struct Target {
    Size plane;
    double step;  // the cost of one code's difference
    double centre, charge;
    bool rate;
    std::vector<double> values;
  };
  static std::vector<Target> targets(const Query<float>& query, const Codebook& codebook);
  // Rounds each step down to its weight. Returns the cost of 1 in a finished sum.
  double add_groups(std::span<Target> targets);
  void add_probes(std::span<const Target> targets, double stillness);

  std::vector<PlaneGroup> groups_;
  GapSets gaps_;
  std::vector<Code> values_, probes_;
  std::vector<std::int32_t> starts_, zeros_, lines_;
  std::vector<Size> first_probe_{0};
  std::vector<float> factors_;
  int finest_, shift_;
  double cost_per_level_, slack_ = 0;
};

}  // namespace poseseek
