// Chooses the instruction set for kernels that use add_products of kernels/search/bytes.hpp.
#pragma once

#include "core/dispatch.hpp"

namespace poseseek {

// As kernels(), but the first CPUs with AVX-512 lack its dot product of bytes, and take AVX2.
template <class Table>
const Table& byte_kernels() {
#ifdef __x86_64__
  if (active_isa() == Isa::avx512 && !__builtin_cpu_supports("avx512vnni"))
    return compiled_table<Table, Isa::avx2>();
#endif
  return kernels<Table>();
}

}  // namespace poseseek
