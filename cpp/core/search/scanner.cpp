#include "core/search/scanner.hpp"

#include <cmath>
#include <limits>

#include "core/dispatch.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {
namespace {

// In a still or looped recording, many cells tie with the best. Each would have to be scanned again
// if it had only a bound, which undoes what rough costs save on about this many cells. A tie adds
// that to a score, and any other cell takes 1 off. While the score is high, costs are exact.
constexpr Size kTieScore = 12, kHighScore = 3 * kTieScore;
// The looser bounds of linear_bounds.hpp save far more, so a tie undoes less.
constexpr Size kLooseTieScore = 2;

}  // namespace

void Scanner::rescan(const Plan& plan, const Joints& joints, Size first, Size stop,
                     const Cell& cell, Execution& execution) {
  restart(plan, true);
  for_tiles(first, stop, 0, [&](Size frame, Size count) {
    if (frame > first) execution.checkpoint();
    const RawTile<float> raw = describer_->describe(joints, frame, count);
    Lookahead none;
    for (Size pattern = 0; pattern < std::ssize(scans_); ++pattern) {
      const auto rows = scans_[pattern]->advance(raw, none);
      if (frame + count > cell.first) cell.open->keep(pattern, rows, frame, count);
    }
  });
}

void Scanner::scan(const Plan& plan, Size longest, const Joints& joints, std::span<Cell> cells,
                   Lookahead after, Execution& execution, bool rough) {
  restart(plan, cells.front().open != nullptr);
  for (Cell& cell : cells) cell.least = std::numeric_limits<float>::infinity();
  const auto minimum = kernels<WindowKernels<float>>().minimum;
  const bool slow = longest > 16 * kTileFrames;
  Cell* cell = cells.data();
  for_tiles(cell->first, cells.back().stop, longest - 1, [&](Size frame, Size count) {
    if (slow) execution.checkpoint();
    if (frame == cell->stop) ++cell;
    const bool last = frame + count == cells.back().stop;
    Lookahead lookahead = last ? after : lookahead_at(joints, frame + count);
    const RawTile<float> raw = describer_->describe(joints, frame, count, lookahead);
    for (Size pattern = 0; pattern < std::ssize(scans_); ++pattern) {
      scans_[pattern]->set_rough(rough && !cell->open && tie_score_ < kHighScore);
      const auto rows = scans_[pattern]->advance(raw, lookahead);
      if (frame < cell->first) continue;
      if (cell->open) {
        cell->open->keep(pattern, rows, frame, count);
        continue;
      }
      for (const auto& row : rows)
        cell->least = std::min(cell->least, minimum(row.distance, count));
    }
    if (rough && frame + count == cell->stop) note_least(cell->least);
  });
}

void Scanner::note_least(float least) {
  float shortfall = 0;
  for (const auto& scan : scans_) shortfall = std::max(shortfall, scan->shortfall());
  if (shortfall > 0) loose_shortfall_ = shortfall;
  least += shortfall;
  const bool ties = std::abs(least - best_.back()) <= rough_shortfall_ + loose_shortfall_;
  const Size score = loose_shortfall_ > 0 ? kLooseTieScore : kTieScore;
  tie_score_ = std::clamp<Size>(tie_score_ + (ties ? score : -1), 0, 2 * kHighScore);
  for (float& best : best_) {
    if (least < best) std::swap(least, best);
  }
}

void Scanner::restart(const Plan& plan, bool with_starts) {
  if (plan_ != &plan) {
    scans_.clear();
    describer_ = plan.descriptor->describer();
    best_.fill(std::numeric_limits<float>::infinity());
    rough_shortfall_ = loose_shortfall_ = 0;
    for (const auto& pattern : plan.patterns) {
      scans_.push_back(pattern->scan());
      rough_shortfall_ = std::max(rough_shortfall_, pattern->query().rough_shortfall());
    }
    plan_ = &plan;
  }
  for (const auto& scan : scans_) {
    scan->restart(with_starts);
    scan->set_rough(false);
  }
}

}  // namespace poseseek
