// How many CPUs this process may keep busy.
#pragma once

#include <optional>
#include <string>

namespace poseseek {

// The least CPU quota of this process's Linux control groups and their ancestors, rounded up to
// whole CPUs. There is none if no group has one, or if the files cannot be read.
// `root` is put before every path, so that tests can write a /proc and a /sys of their own.
std::optional<int> cpu_quota(const std::string& root = "");

// The CPUs that the process may run on, or its quota if that is less.
int usable_cpus(const std::string& root = "");

}  // namespace poseseek
