// The sets of features that a query's rows lack. Each set has a bias row in the cost tile.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/isa.hpp"

namespace poseseek {

class GapSets {
 public:
  // For each row in turn, call leave_out for every feature that it lacks, and then end_row.
  void leave_out(Size feature) { features_.push_back(feature); }
  void end_row() {
    constexpr Size kRecent = 64;  // so that a long query with random gaps takes linear time
    const auto own = std::span(features_).subspan(offsets_.back());
    for (Size set = own.empty() ? 0 : std::max<Size>(1, sets() - kRecent); set < sets(); ++set) {
      if (std::ranges::equal(own, std::span(features_).subspan(
                                      offsets_[set], offsets_[set + 1] - offsets_[set]))) {
        features_.resize(offsets_.back());
        of_rows_.push_back(set);
        return;
      }
    }
    of_rows_.push_back(sets());
    offsets_.push_back(std::ssize(features_));
  }

  // Set 0 is empty, and set s is features()[offsets()[s]] up to offsets()[s + 1].
  Size sets() const { return std::ssize(offsets_) - 1; }
  const Size* offsets() const { return offsets_.data(); }
  const Size* features() const { return features_.data(); }
  const Size* of_rows() const { return of_rows_.data(); }

 private:
  std::vector<Size> offsets_{0, 0}, features_, of_rows_;
};

}  // namespace poseseek
