#include "core/cpus.hpp"

#include <algorithm>
#include <climits>
#include <fstream>
#include <sstream>
#include <vector>

#include "core/platform.hpp"

namespace poseseek {
namespace {

// Where a hierarchy of control groups can be read: `folder` shows `group` and all below it.
// Paths of groups have no final slash, so the top group is "".
struct Mount {
  bool is_version_2;
  std::string group, folder;
};

bool lists_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

std::string group_path(const std::string& path) { return path == "/" ? "" : path; }

// mountinfo writes a space, a tab, a newline and a backslash in octal, such as \040.
std::string unescaped(std::string path) {
  for (auto at = path.find('\\'); at < path.size(); at = path.find('\\', at + 1)) {
    int code = 0;
    std::istringstream(path.substr(at + 1, 3)) >> std::oct >> code;
    path.replace(at, 4, 1, static_cast<char>(code));
  }
  return path;
}

// A line is: id, parent, device, group, folder, some options, "-", type, source, more options.
std::vector<Mount> cpu_mounts(const std::string& root) {
  std::vector<Mount> mounts;
  std::ifstream file(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string skipped, group, folder, type;
    fields >> skipped >> skipped >> skipped >> group >> folder;
    while (fields >> skipped && skipped != "-") continue;
    fields >> type;
    if (type == "cgroup2" || (type == "cgroup" && lists_cpu(line.substr(line.rfind(' ') + 1)))) {
      mounts.push_back({type == "cgroup2", group_path(unescaped(group)), root + unescaped(folder)});
    }
  }
  return mounts;
}

// A group may use `quota` microseconds in each `period`. No limit is "max" in version 2, and -1 in
// version 1.
std::optional<int> own_quota(const std::string& folder, bool is_version_2) {
  long long quota = 0, period = 0;
  if (is_version_2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<long long>((quota - 1) / period + 1, INT_MAX));
}

}  // namespace

std::optional<int> cpu_quota(const std::string& root) {
  const std::vector<Mount> mounts = cpu_mounts(root);
  std::optional<int> least;
  // A line is "hierarchy:controllers:group". Version 2 names no controllers.
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string hierarchy, controllers, group;
    std::getline(fields, hierarchy, ':');
    std::getline(fields, controllers, ':');
    if (!std::getline(fields, group) || !(controllers.empty() || lists_cpu(controllers))) continue;
    for (const Mount& mount : mounts) {
      if (mount.is_version_2 != controllers.empty()) continue;
      if (!(group + "/").starts_with(mount.group + "/")) continue;
      std::string below = group_path(group).substr(mount.group.size());
      // A group outside the process's namespace begins with "/..", and the mount does not show it.
      if ((below + "/").starts_with("/../")) continue;
      for (;; below.resize(below.rfind('/'))) {
        const auto quota = own_quota(mount.folder + below, mount.is_version_2);
        if (quota && (!least || *quota < *least)) least = quota;
        if (below.empty()) break;
      }
    }
  }
  return least;
}

int usable_cpus(const std::string& root) {
  return std::min(allowed_cpus(), cpu_quota(root).value_or(INT_MAX));
}

}  // namespace poseseek
