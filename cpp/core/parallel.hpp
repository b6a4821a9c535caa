// Threads that live for one call. There is no pool, so nothing breaks in a forked child.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <thread>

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

}  // namespace poseseek
