// Shares steps of equal cost among threads that each keep a workspace.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/buffer.hpp"
#include "core/parallel.hpp"

namespace poseseek::spd {

// Calls body(workspace, step) for every step. A thread builds its Workspace(argument) itself.
template <class Workspace, class Argument, class Body>
void for_each_step(Execution& execution, Size steps, double nanoseconds_each,
                   const Argument& argument, Body body) {
  constexpr double kNanosecondsPerTask = 20e3;
  const Size chunk = static_cast<Size>(kNanosecondsPerTask / nanoseconds_each) + 1;
  const Size tasks = ceil_div(steps, chunk);
  if (tasks == 0) return;
  const int workers = execution.workers(tasks, static_cast<double>(steps) * nanoseconds_each);
  std::vector<std::optional<Workspace>> workspaces(workers);
  execution.run(tasks, workers, [&](Size task, int worker) {
    if (!workspaces[worker]) workspaces[worker].emplace(argument);
    for (Size step = task * chunk; step < std::min(steps, (task + 1) * chunk); ++step) {
      body(*workspaces[worker], step);
    }
  });
}

}  // namespace poseseek::spd
