#include "core/platform.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#elif defined(__linux__)
#include <sched.h>
#endif

namespace poseseek {

int allowed_cpus() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

std::string environment_variable(const char* name) {
#ifdef _WIN32
  // getenv reads a copy, which misses what a program with another C library has set since.
  constexpr DWORD kLongest = 32767;
  std::string value(kLongest, '\0');
  value.resize(GetEnvironmentVariableA(name, value.data(), kLongest));
  return value;
#else
  const char* value = std::getenv(name);
  return value ? value : "";
#endif
}

}  // namespace poseseek
