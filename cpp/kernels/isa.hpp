// The instruction sets, and how the core reaches the kernels compiled for each.
#pragma once

#include <cstddef>

namespace poseseek {

using Size = std::ptrdiff_t;

enum class Isa { sse2, avx2, avx512, neon };

// The widest vector of any instruction set. Scratch buffers are aligned and padded to it.
inline constexpr Size kVectorBytes = 64;

// A topic declares a struct of function pointers in its kernels/<topic>.hpp, and its
// kernels/<topic>.cpp specialises this for the instruction set that it is being compiled for.
template <class Table, Isa isa>
const Table& compiled_table();

}  // namespace poseseek
