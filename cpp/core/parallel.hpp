// Threads that live for one call. There is no pool, so nothing breaks in a forked child.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "core/buffer.hpp"
#include "kernels/isa.hpp"

namespace poseseek {

// POSESEEK_THREADS or else the CPUs that this process may use, until set_default_threads.
int default_threads();
void set_default_threads(int threads);

// How one call runs: on how many threads, and who hears of its progress and may stop it.
class Execution {
 public:
  // Called on the constructing thread about every 50 ms with the finished share of the current
  // parallel loop. An exception from it stops the call.
  using Poll = std::function<void(double)>;

  // Zero threads means the default.
  explicit Execution(int threads = 0, Poll poll = {});

  // The threads worth using for `tasks` that take roughly `nanoseconds` in all on one thread.
  int workers(Size tasks, double nanoseconds) const;

  // Calls body(task, worker) for every task, with worker < workers. If tasks throw, the exception
  // of the lowest one is rethrown, so errors do not depend on the thread count.
  void run(Size tasks, int workers, const std::function<void(Size, int)>& body);

  // Polls, and unwinds if the call was stopped. run does this between tasks; a task that may take
  // longer than about 0.1 s calls it too, from any thread.
  void checkpoint();

 private:
  using Clock = std::chrono::steady_clock;
  struct Stopped {};

  int threads_;
  Poll poll_;
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point last_poll_ = Clock::now();
  std::exception_ptr interruption_;
  std::atomic<bool> stopped_{false};
  std::atomic<Size> finished_{0};
  Size tasks_ = 1;
};

// Shares steps of equal cost among threads, and calls body(workspace, step) for each. Every thread
// builds one Workspace(argument) of its own, when it takes its first step.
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

}  // namespace poseseek
