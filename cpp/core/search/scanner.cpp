#include "core/search/scanner.hpp"

#include <limits>

#include "core/dispatch.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {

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
                   Lookahead after, Execution& execution) {
  restart(plan, cells.front().open != nullptr);
  for (Cell& cell : cells) cell.least = std::numeric_limits<float>::infinity();
  const auto minimum = kernels<WindowKernels<float>>().minimum;
  const bool slow = longest > 16 * kTileFrames;
  Cell* cell = cells.data();
  for_tiles(cell->first, cells.back().stop, longest - 1, [&](Size frame, Size count) {
    if (slow) execution.checkpoint();
    if (frame == cell->stop) ++cell;
    const RawTile<float> raw = describer_->describe(joints, frame, count);
    const bool last = frame + count == cells.back().stop;
    Lookahead lookahead = last ? after : lookahead_at(joints, frame + count);
    for (Size pattern = 0; pattern < std::ssize(scans_); ++pattern) {
      const auto rows = scans_[pattern]->advance(raw, lookahead);
      if (frame < cell->first) continue;
      if (cell->open) {
        cell->open->keep(pattern, rows, frame, count);
        continue;
      }
      for (const auto& row : rows)
        cell->least = std::min(cell->least, minimum(row.distance, count));
    }
  });
}

void Scanner::restart(const Plan& plan, bool with_starts) {
  if (plan_ != &plan) {
    scans_.clear();
    describer_ = plan.descriptor->describer();
    for (const auto& pattern : plan.patterns) scans_.push_back(pattern->scan());
    plan_ = &plan;
  }
  for (const auto& scan : scans_) scan->restart(with_starts);
}

}  // namespace poseseek
