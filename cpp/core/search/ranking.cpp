#include "core/search/ranking.hpp"

#include <cmath>
#include <limits>

#include "kernels/search/bound.hpp"

namespace poseseek {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();
constexpr double kTaskNanoseconds = 4e6;

}  // namespace

Ranking::Ranking(std::vector<Plan> plans, std::vector<Recording> recordings,
                 std::span<const float> bounds, double limit)
    : plans_(std::move(plans)), recordings_(std::move(recordings)), bounds_(bounds), limit_(limit) {
  measure_plans();
  for (Size index = 0; index < std::ssize(recordings_); ++index) {
    const Recording& recording = recordings_[index];
    const Size frames = frame_count(recording.joints);
    if (frames < sizes_[recording.plan].shortest) continue;
    // As wide as the longest window, so that warming up at most doubles the cost of opening one.
    const Size width = round_up(sizes_[recording.plan].longest, kTileFrames);
    for (Size first = 0; first < frames; first += width) {
      add_cell(index, first, std::min(first + width, frames));
    }
  }
  if (!bounds.empty()) queue_bounded();
}

Ranking::Ranking(std::vector<Plan> plans, std::vector<Recording> recordings,
                 std::span<const BoundedStretch> stretches)
    : plans_(std::move(plans)), recordings_(std::move(recordings)), limit_(kNever) {
  measure_plans();
  for (const auto& [recording, first, stop, bound] : stretches) {
    const Size aligned = first / kWholeVectors * kWholeVectors;
    const Cell* const last = cells_.empty() ? nullptr : &cells_.back();
    // Neighbours share a cell while that is narrower than the frames that warm it up.
    if (last && last->recording == recording && last->stop == first &&
        stop - last->first <= sizes(*last).longest) {
      cells_.back().stop = stop;
      cells_.back().least = std::min(last->least, bound);
    } else {
      cells_.push_back({recording, aligned, stop, bound, false, nullptr});
    }
  }
  queue_bounded();
}

void Ranking::measure_plans() {
  for (const Plan& plan : plans_) {
    PlanSizes& sizes = sizes_.emplace_back(
        PlanSizes{std::numeric_limits<Size>::max(), 0, plan.descriptor->nanoseconds_per_frame()});
    for (const auto& pattern : plan.patterns) {
      sizes.shortest = std::min(sizes.shortest, pattern->shortest());
      sizes.longest = std::max(sizes.longest, pattern->longest());
      sizes.nanoseconds_per_frame += pattern->nanoseconds_per_frame();
    }
  }
  for (const Recording& recording : recordings_) {
    const Plan& plan = plans_.at(recording.plan);
    for (const auto& pattern : plan.patterns) {
      plan.descriptor->check(recording.joints, pattern->query().raw_features());
    }
  }
}

void Ranking::queue_bounded() {
  std::vector<Entry> entries;
  entries.reserve(cells_.size());
  for (Size cell = 0; cell < std::ssize(cells_); ++cell) {
    if (cells_[cell].least > 0) entries.push_back(lowest_in(cell));
  }
  bounded_ = Queue({}, std::move(entries));
}

Ranking::~Ranking() = default;

Cell Ranking::trimmed(Size recording, Size first, Size stop, double limit) const {
  Cell cell{recording, first, stop, 0, false, nullptr};
  const Size offset = recordings_[recording].first_frame;
  Size high = (offset + stop - 1) / kBoundFrames;
  if (high >= std::ssize(bounds_)) return cell;
  // No window ends within the recording's first frames.
  Size low = (offset + std::max(first, sizes(cell).shortest - 1)) / kBoundFrames;
  while (low <= high && bounds_[low] > limit) ++low;
  if (low > high) return {recording, first, first, 0, false, nullptr};
  while (bounds_[high] > limit) --high;
  cell.least = std::max(0.0f, *std::min_element(&bounds_[low], &bounds_[high] + 1));
  cell.first = std::max(first, (low * kBoundFrames - offset) / kWholeVectors * kWholeVectors);
  cell.stop = std::min(stop, round_up((high + 1) * kBoundFrames - offset, kWholeVectors));
  return cell;
}

bool Ranking::add_cell(Size recording, Size first, Size stop) {
  if (first == stop) return false;
  Cell cell = trimmed(recording, first, stop, limit_);
  if (cell.first == cell.stop) return false;
  cells_.push_back(std::move(cell));
  return true;
}

void Ranking::narrow(Size index, double likely) {
  const Size recording = cells_[index].recording, first = cells_[index].first,
             stop = cells_[index].stop;
  Cell near = trimmed(recording, first, stop, likely);
  if (near.first == near.stop) return;
  for (const auto& [from, to] : {std::pair{first, near.first}, {near.stop, stop}}) {
    if (add_cell(recording, from, to)) bounded_.push(lowest_in(std::ssize(cells_) - 1));
  }
  cells_[index] = std::move(near);
}

void Ranking::scan(std::span<const Size> cells, bool open, Execution& execution, bool rough) {
  const auto follows = [&](Size at) {
    const Cell &before = cells_[cells[at - 1]], &cell = cells_[cells[at]];
    return cells[at] == cells[at - 1] + 1 && cell.recording == before.recording &&
           cell.first == before.stop && (before.stop - before.first) % kTileFrames == 0;
  };
  const auto nanoseconds = [&](Size at) {
    const Cell& cell = cells_[cells[at]];
    const Size warm_up = at > 0 && follows(at) ? 0 : std::min(cell.first, sizes(cell).longest);
    return static_cast<double>(cell.stop - cell.first + warm_up) *
           sizes(cell).nanoseconds_per_frame;
  };
  double total = 0;
  for (Size at = 0; at < std::ssize(cells); ++at) total += nanoseconds(at);
  const int workers = execution.workers(std::ssize(cells), total);
  const double share = total / (workers * std::ceil(total / (workers * kTaskNanoseconds)));
  std::vector<Size> tasks{0};  // where each begins in `cells`
  double load = 0;
  for (Size at = 0; at < std::ssize(cells); ++at) {
    const bool warm_up_pays = at - tasks.back() >= 8 || (at > 0 && !follows(at));
    if (load >= share && warm_up_pays) {
      tasks.push_back(at);
      load = 0;
    }
    load += nanoseconds(at);
  }
  tasks.push_back(std::ssize(cells));

  while (std::ssize(scanners_) < workers) scanners_.push_back(std::make_unique<Scanner>());
  execution.run(std::ssize(tasks) - 1, workers, [&](Size task, int worker) {
    for (Size at = tasks[task], end; at < tasks[task + 1]; at = end) {
      for (end = at + 1; end < tasks[task + 1] && follows(end);) ++end;
      const std::span<Cell> run(&cells_[cells[at]], end - at);
      const Size index = run.front().recording;
      for (Cell& cell : run) {
        cell.scanned = true;
        if (open) cell.open = std::make_unique<OpenCell>(index, cell.first, cell.stop);
      }
      Lookahead after;
      if (end < tasks[task + 1]) {
        const Cell& next = cells_[cells[end]];
        after = lookahead_at(recordings_[next.recording].joints,
                             warm_up_start(next.first, sizes(next).longest - 1));
      }
      try {
        scanners_[worker]->scan(plans_[recordings_[index].plan], sizes(run.front()).longest,
                                recordings_[index].joints, run, after, execution, rough);
      } catch (const std::overflow_error&) {
        throw RecordingOverflow(index);
      }
    }
  });
  for (const Size cell : cells) {
    if (open) {
      queue_open(cell, execution);
    } else if (cells_[cell].least < kNever) {
      closed_.push(lowest_in(cell));
    }
  }
}

Ranking::Entry Ranking::lowest_in(Size index) const {
  const Cell& cell = cells_[index];
  return {{cell.least, cell.recording, cell.first - sizes(cell).longest, 0, 0}, index};
}

void Ranking::refine(Size count, double max_distance, Execution& execution) {
  // The last match will probably be about as near as the cell that ranks `count` so far. This guess
  // only decides how much is scanned at once, never the result.
  double likely = max_distance;
  if (count < std::ssize(refined_)) {
    std::ranges::nth_element(refined_, refined_.begin() + count);
    likely = std::min<double>(likely, refined_[count]);
  }
  const Size most = std::max({Size{16}, count, std::ssize(refined_)});
  const Size fewest = 1 + std::ssize(refined_) / 16;
  std::vector<Size> batch;
  while (!bounded_.empty() && std::ssize(batch) < most &&
         bounded_.top().window.distance <= (std::ssize(batch) < fewest ? max_distance : likely)) {
    batch.push_back(bounded_.top().cell);
    bounded_.pop();
    narrow(batch.back(), likely);
  }
  std::ranges::sort(batch);
  scan(batch, false, execution, /*rough=*/true);
  for (const Size cell : batch) refined_.push_back(cells_[cell].least);
}

std::vector<std::array<Size, 3>> Ranking::frames_read() const {
  std::vector<std::array<Size, 3>> read;
  for (const Cell& cell : cells_) {
    if (!cell.scanned) continue;
    const Recording& recording = recordings_[cell.recording];
    const Descriptor& descriptor = *plans_[recording.plan].descriptor;
    const Size around = descriptor.context() + descriptor.layout().longest_bridge + 1;
    const Size first = std::max<Size>(0, cell.first - sizes(cell).longest - around);
    const Size stop = std::min(frame_count(recording.joints), cell.stop + around);
    if (!read.empty() && read.back()[0] == cell.recording && read.back()[1] <= first &&
        first <= read.back()[2]) {
      read.back()[2] = std::max(read.back()[2], stop);
    } else {
      read.push_back({cell.recording, first, stop});
    }
  }
  return read;
}

void Ranking::queue_open(Size index, Execution& execution) {
  Cell& cell = cells_[index];
  const Recording& recording = recordings_[cell.recording];
  const auto in_reach = [&](auto kept) {
    return kept != kept_.end() && kept->first.first == cell.recording &&
           kept->second.start < cell.stop;
  };
  for (auto kept = kept_.upper_bound({cell.recording, cell.first - sizes(cell).longest});
       in_reach(kept); ++kept) {
    if (kept->second.number < cell.matches_seen) continue;
    const Size free_from = kept->first.second;
    Size free_until = cell.open->exclude(kept->second.start, free_from);
    if (in_reach(std::next(kept))) free_until = std::min(free_until, std::next(kept)->second.start);
    if (free_until - free_from >= sizes(cell).shortest) {
      scanners_[0]->rescan(plans_[recording.plan], recording.joints, free_from, free_until, cell,
                           execution);
    }
  }
  cell.matches_seen = std::ssize(kept_);
  const Window best = cell.open->best();
  if (best.distance == kNever) {
    cell.open.reset();
  } else {
    open_.push({best, index});
  }
}

bool Ranking::overlaps_kept(const Window& window) const {
  const auto kept = kept_.upper_bound({window.recording, window.start});
  return kept != kept_.end() && kept->first.first == window.recording &&
         kept->second.start < window.stop;
}

std::vector<Window> Ranking::take(Size count, double max_distance, Execution& execution) {
  if (!started_) {
    // Cells without a bound are scanned first, and in order.
    std::vector<Size> all;
    for (Size cell = 0; cell < std::ssize(cells_); ++cell) {
      if (cells_[cell].least == 0) all.push_back(cell);
    }
    // Where a good part of the cells would be scanned again, they are opened at once.
    const bool few =
        std::ssize(cells_) / 4 <= (max_distance < kNever ? std::min<Size>(count, 64) : count);
    // Bounds pay only where few of the cells will come up.
    const bool rough = !few && (max_distance < kNever || count <= std::ssize(cells_) / 8);
    if (!all.empty()) scan(all, few, execution, rough);
    for (Size at = 0; at < std::ssize(all) && !few && !bounded_.empty(); ++at)
      refined_.push_back(cells_[all[at]].least);
    started_ = true;
  }
  std::vector<Window> matches;
  std::vector<Size> batch;
  for (Size turn = 1; std::ssize(matches) < count; ++turn) {
    if (turn % 1024 == 0) execution.checkpoint();
    const auto within_reach = [&](const Queue& queue) {
      return !queue.empty() && queue.top().window.distance <= max_distance;
    };
    const auto before = [](const Queue& queue, const Queue& other) {
      return other.empty() || other.top() > queue.top();
    };
    if (within_reach(bounded_) && before(bounded_, closed_) && before(bounded_, open_)) {
      refine(count, max_distance, execution);
      continue;
    }
    if (within_reach(closed_) && before(closed_, open_)) {
      batch.clear();
      while (std::ssize(batch) < count - std::ssize(matches) && within_reach(closed_)) {
        batch.push_back(closed_.top().cell);
        closed_.pop();
      }
      std::ranges::sort(batch);
      scan(batch, true, execution);
      continue;
    }
    if (!within_reach(open_)) break;
    const Entry entry = open_.top();
    open_.pop();
    if (!overlaps_kept(entry.window)) {
      const Kept kept{entry.window.start, std::ssize(kept_)};
      kept_[{entry.window.recording, entry.window.stop}] = kept;
      matches.push_back(entry.window);
    }
    queue_open(entry.cell, execution);
  }
  return matches;
}

}  // namespace poseseek
