#include "core/search/cell.hpp"

#include <limits>

#include "core/dispatch.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();

}  // namespace

void OpenCell::keep(Size pattern, std::span<const WindowRow<float>> rows, Size frame, Size count) {
  if (rows_.empty() || rows_.back().pattern < pattern) {
    Size size = std::ssize(values_);
    for (const WindowRow<float>& row : rows) {
      rows_.push_back({pattern, row.length, size});
      size += row.elapsed ? 2 * width_ : width_;
    }
    values_.resize(size);
  }
  if (pattern == 0) next_row_ = 0;
  const Size early = std::max<Size>(0, first_ - frame);
  for (const WindowRow<float>& row : rows) {
    float* target = &values_[rows_[next_row_++].offset + frame + early - first_];
    std::copy_n(row.distance + early, count - early, target);
    if (row.elapsed) std::copy_n(row.elapsed + early, count - early, target + width_);
  }
}

Size OpenCell::start_of(const Row& row, Size column) const {
  return first_ + column -
         (row.length ? row.length - 1 : static_cast<Size>(values_[row.offset + width_ + column]));
}

Size OpenCell::exclude(Size start, Size stop) {
  Size affected = stop;
  const Size begin = std::clamp<Size>(start - first_, 0, width_);
  for (const Row& row : rows_) {
    float* distances = &values_[row.offset];
    if (row.length) {
      const Size end = std::clamp<Size>(stop + row.length - 1 - first_, begin, width_);
      std::fill(distances + begin, distances + end, kNever);
      continue;
    }
    for (Size column = begin; column < width_; ++column) {
      if (distances[column] == kNever || start_of(row, column) >= stop) continue;
      distances[column] = kNever;
      affected = std::max(affected, first_ + column + 1);
    }
  }
  return affected;
}

Window OpenCell::best() const {
  const auto minimum = kernels<WindowKernels<float>>().minimum;
  float least = kNever;
  for (const Row& row : rows_) least = std::min(least, minimum(&values_[row.offset], width_));
  Window best{kNever, recording_, 0, 0, 0};
  if (least == kNever) return best;
  for (const Row& row : rows_) {
    const float* distances = &values_[row.offset];
    if (minimum(distances, width_) != least) continue;
    for (Size column = 0; column < width_; ++column) {
      if (distances[column] != least) continue;
      const Window window{least, recording_, start_of(row, column), first_ + column + 1,
                          row.pattern};
      if (window < best) best = window;
      if (row.length) break;
    }
  }
  return best;
}

}  // namespace poseseek
