#include "core/search/like_rows.hpp"

#include <cmath>

namespace poseseek {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr Size kLongestRun = 16;
// Measured on Kinect recordings. It only decides how quick a search is.
constexpr double kLossFactor = 1.2;
// What a value differs by from an ordinary frame's. So much is lost if a stand-in leaves it out.
constexpr float kUsualDifference = 0.3f;

float distance_between(const Query<float>& query, Size row, Size other) {
  const QueryRows<float> ours = query.block(row, 1), theirs = query.block(other, 1);
  const float* const weights = query.scaling().weight;
  float sum = 0;
  for (Size f = 0; f < query.features(); ++f) {
    // A value that a row lacks is infinite.
    if (ours.values[f] == theirs.values[f]) continue;
    const float difference = std::abs(ours.values[f] - theirs.values[f]);
    sum += std::isinf(difference) ? 2 * kUsualDifference * weights[f] : difference;
  }
  return sum * query.mean_factor();
}

}  // namespace

LikeRows::LikeRows(const Query<float>& query) : query_(query) {
  for (Size row = 0; row < query.rows(); ++row) runs_.push_back({row, 1, 0, 0, kNever});
  for (Size run = 0; run < runs(); ++run) measure(run);
}

void LikeRows::measure(Size at) {
  Run& run = runs_[at];
  run.loss_with_next = kNever;
  if (at + 1 == runs() || run.count + runs_[at + 1].count > kLongestRun) return;
  const Run& next = runs_[at + 1];
  run.to_next = 0;
  for (Size row = run.first; row < next.first; ++row) {
    for (Size other = next.first; other < next.first + next.count; ++other)
      run.to_next += distance_between(query_, row, other);
  }
  run.loss_with_next = (run.within + run.to_next + next.within) / (run.count + next.count) -
                       run.within / run.count - next.within / next.count;
}

bool LikeRows::join() {
  const Size at = std::ranges::min_element(runs_, {}, &Run::loss_with_next) - runs_.begin();
  Run& run = runs_[at];
  if (!(run.loss_with_next < kNever)) return false;
  loss_ += run.loss_with_next;
  run.count += runs_[at + 1].count;
  run.within += run.to_next + runs_[at + 1].within;
  runs_.erase(runs_.begin() + at + 1);
  if (at > 0) measure(at - 1);
  measure(at);
  return true;
}

double LikeRows::loss() const { return kLossFactor * loss_; }

std::vector<Size> LikeRows::edges() const {
  std::vector<Size> edges;
  for (const Run& run : runs_) edges.push_back(run.first);
  edges.push_back(query_.rows());
  return edges;
}

}  // namespace poseseek
