// What the recurrent cell needs beyond kernels/spd/tables.hpp, which describes packs and entries.
#pragma once

#include "kernels/isa.hpp"

namespace poseseek::sru {

template <class T>
struct CellKernels {
  // target[k] += factor * source[k] for `count` entries. `factor` is one entry.
  void (*accumulate)(T* target, const T* source, const T* factor, Size count);
  // sums[r] += the inner product of `vector` and row r, for rows of `length` entries.
  void (*project)(const T* rows, Size row_count, const T* vector, Size length, T* sums);
};

}  // namespace poseseek::sru
