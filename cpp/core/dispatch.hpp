// Chooses the instruction set at run time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/isa.hpp"

namespace poseseek {

// The sets that this CPU runs, the fastest last.
std::vector<Isa> available_isas();
std::string isa_name(Isa isa);

// The fastest set, unless POSESEEK_ISA or set_isa chose another.
Isa active_isa();
void set_isa(std::string_view name);

// A topic's kernels for the active set. Fetch them once per call and keep the reference.
template <class Table>
const Table& kernels() {
#ifdef __x86_64__
  switch (active_isa()) {
    case Isa::avx512:
      return compiled_table<Table, Isa::avx512>();
    case Isa::avx2:
      return compiled_table<Table, Isa::avx2>();
    default:
      return compiled_table<Table, Isa::sse2>();
  }
#else
  return compiled_table<Table, Isa::neon>();
#endif
}

}  // namespace poseseek
