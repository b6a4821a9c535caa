#include "core/parallel.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "core/cpus.hpp"
#include "core/platform.hpp"

namespace poseseek {
namespace {

constexpr int kMaxThreads = 1024;
constexpr auto kPollInterval = std::chrono::milliseconds(50);
// Starting and joining a thread costs about 35 µs, so each must have a few times that to do.
constexpr double kNanosecondsPerThread = 100e3;

std::atomic<int> chosen_threads{0};

int initial_threads() {
  const std::string text = environment_variable("POSESEEK_THREADS");
  if (text.empty()) return usable_cpus();
  char* end = nullptr;
  const long threads = std::strtol(text.c_str(), &end, 10);
  if (*end || threads < 1) {
    throw std::invalid_argument("POSESEEK_THREADS must be a whole number of at least 1, got '" +
                                text + "'");
  }
  return static_cast<int>(std::min<long>(threads, kMaxThreads));
}

}  // namespace

int default_threads() {
  if (chosen_threads == 0) chosen_threads = initial_threads();
  return chosen_threads;
}

void set_default_threads(int threads) { chosen_threads = std::clamp(threads, 1, kMaxThreads); }

Execution::Execution(int threads, Poll poll)
    : threads_(threads > 0 ? std::min(threads, kMaxThreads) : default_threads()),
      poll_(std::move(poll)) {}

int Execution::workers(Size tasks, double nanoseconds) const {
  const double useful = std::min(static_cast<double>(tasks), nanoseconds / kNanosecondsPerThread);
  return static_cast<int>(std::clamp(useful, 1.0, static_cast<double>(threads_)));
}

void Execution::checkpoint() {
  if (stopped_) throw Stopped{};
  if (!poll_ || std::this_thread::get_id() != owner_) return;
  if (Clock::now() - last_poll_ < kPollInterval) return;
  try {
    poll_(static_cast<double>(finished_) / static_cast<double>(tasks_));
  } catch (...) {
    interruption_ = std::current_exception();
    stopped_ = true;
    throw;
  }
  last_poll_ = Clock::now();
}

void Execution::run(Size tasks, int workers, const std::function<void(Size, int)>& body) {
  tasks_ = std::max<Size>(tasks, 1);
  finished_ = 0;
  std::atomic<Size> next{0};
  std::mutex mutex;
  std::condition_variable helper_done;
  std::size_t helpers_done = 0;
  std::exception_ptr error;
  Size failed_task = tasks;

  const auto work = [&](int worker) {
    for (Size task; (task = next++) < tasks; ++finished_) {
      try {
        checkpoint();
        body(task, worker);
      } catch (...) {
        next = tasks;
        const std::lock_guard lock(mutex);
        if (task < failed_task) {
          failed_task = task;
          error = std::current_exception();
        }
      }
    }
  };

  std::vector<std::thread> helpers;
  helpers.reserve(workers - 1);
  try {
    for (int worker = 1; worker < workers; ++worker) {
      helpers.emplace_back([&, worker] {
        work(worker);
        const std::lock_guard lock(mutex);
        ++helpers_done;
        helper_done.notify_one();
      });
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give: those that did start share the tasks.
  }
  work(0);
  // Keep polling while a helper finishes a long task.
  for (std::unique_lock lock(mutex); !stopped_ && !helper_done.wait_for(lock, kPollInterval, [&] {
         return helpers_done == helpers.size();
       });) {
    lock.unlock();
    try {
      checkpoint();
    } catch (...) {
      // Kept in interruption_, and rethrown once the helpers have been joined.
    }
    lock.lock();
  }
  for (std::thread& helper : helpers) helper.join();
  if (interruption_) std::rethrow_exception(interruption_);
  if (error) std::rethrow_exception(error);
}

}  // namespace poseseek
