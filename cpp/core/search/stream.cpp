#include "core/search/stream.hpp"

#include "core/dispatch.hpp"

namespace poseseek {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

}  // namespace

ElasticStream::ElasticStream(const Elastic<float>& elastic)
    : cost_kernels_(kernels<CostKernels<float>>()),
      window_kernels_(kernels<WindowKernels<float>>()),
      query_(elastic.query()),
      rows_(query_.rows()),
      most_(std::ranges::max(elastic.steps(), {}, &StepRange<float>::most).most),
      frames_(query_, false),
      query_tile_(query_.features() + 1, 0, rows_),
      steps_(most_ + 2, 0, rows_),
      paths_(2 * (most_ + 1), 1, rows_),
      scratch_(4, 0, rows_),
      frame_(query_.features() + query_.bias_rows()) {
  for (Size step = 0; step <= most_; ++step) {
    std::fill_n(steps_.row(step), padded<float>(rows_), kInfinity);
    ages_.push_back({paths_.row(2 * step), paths_.row(2 * step + 1)});
  }
  steps_.row(1)[0] = 0;  // paths begin with a free step from row -1
  for (Size row = 0, run = 0; row < rows_; ++row) {
    for (Size f = 0; f < query_.features(); ++f) {
      query_tile_.row(f)[row] = query_.block(row, 1).values[f];
    }
    if (row == 0) continue;
    const StepRange<float>& range = elastic.steps()[row - 1];
    for (Size step = range.least; step <= range.most; ++step) {
      steps_.row(step)[row] = range.penalty(step);
    }
    steps_.row(most_ + 1)[row] = static_cast<float>(range.usual);
    run = range.least == 0 ? run + 1 : 0;
    stays_ = std::max(stays_, run);
  }
  restart();
}

void ElasticStream::restart() {
  for (const PathRow<float>& age : ages_) {
    std::fill_n(age.total, rows_, kInfinity);
    age.elapsed[-1] = -1;
  }
}

void ElasticStream::load(const RawTile<float>& raw) {
  Lookahead none;
  frames_.load(raw, none);
}

void ElasticStream::advance(Size column) {
  const Size features = query_.features(), first_bias = 0;
  frames_.copy_column(column, frame_.data());
  const QueryRows<float> rows = query_.block(0, rows_);
  float* const biases = query_tile_.row(features);
  for (Size row = 0; row < rows_; ++row)
    biases[row] = rows.sums[row] + frame_[features + rows.biases[row]];
  const float no_sum = 0;
  Lookahead none;
  cost_kernels_.costs({1, features, frame_.data(), &no_sum, &first_bias},
                      {query_tile_.row(), query_tile_.stride()}, rows_, scratch_.row(), 0, none);
  std::rotate(ages_.begin(), ages_.end() - 1, ages_.end());
  window_kernels_.extend_column({steps_.row(), steps_.stride(), rows_, most_, stays_}, ages_.data(),
                                scratch_.row(), scratch_.stride());
}

float ElasticStream::best_unfinished(Size least_elapsed) const {
  float best = kInfinity;
  for (Size row = rows_ / 4; row < rows_ - 1; ++row) {
    if (ages_[0].elapsed[row] < static_cast<float>(least_elapsed)) continue;
    best = std::min(best, ages_[0].total[row] / static_cast<float>(row + 1));
  }
  return best * static_cast<float>(rows_) * query_.mean_factor();
}

}  // namespace poseseek
