// The C++ tests are plain programs, so that they also run under emulation and sanitizers.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "core/dispatch.hpp"

#define CHECK(condition)                                                           \
  do {                                                                             \
    if (!(condition)) {                                                            \
      std::fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      std::exit(1);                                                                \
    }                                                                              \
  } while (false)

template <class Test>
void on_every_isa(Test test) {
  for (const poseseek::Isa isa : poseseek::available_isas()) {
    poseseek::set_isa(poseseek::isa_name(isa));
    test();
    std::printf("%s passed\n", poseseek::isa_name(isa).c_str());
  }
}

// The message of the Error that a call throws, or "" if it returns.
template <class Error = std::invalid_argument, class Call>
std::string refusal(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}
