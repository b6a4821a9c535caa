// The C++ tests are plain programs, so that they also run under emulation and sanitizers.
#pragma once

#include <cstdio>
#include <cstdlib>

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
