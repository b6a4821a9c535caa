// All that the core asks of the operating system beyond the standard library.
#pragma once

#include <string>

namespace poseseek {

// How many CPUs the process may run on.
int allowed_cpus();

// Empty if the variable is not set.
std::string environment_variable(const char* name);

}  // namespace poseseek
