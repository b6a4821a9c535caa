// The only place that includes xsimd. For kernel sources alone.
//
// A kernel source is compiled once per instruction set, so all that it defines must have internal
// linkage, and it must not use containers or exceptions: the linker keeps one copy of a shared
// inline function, and that copy may hold instructions which an older CPU lacks.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/isa.hpp"

// xsimd picks a NEON instruction from a std::tuple of function pointers. g++ resolves that tuple
// too late inside a function that it must always inline, and leaves a call for each instruction.
#if defined(__aarch64__) && !defined(__clang__)
#include <xsimd/config/xsimd_inline.hpp>
#undef XSIMD_INLINE
#define XSIMD_INLINE inline
#include <xsimd/types/xsimd_all_registers.hpp>

namespace xsimd {
template <class T, class A>
class batch;

namespace kernel {
// The tuple for casts, with 81 entries, is never resolved. This overload takes its place.
template <class A, class T, class R>
[[gnu::always_inline]] inline batch<R, A> bitwise_cast(const batch<T, A>& value, const batch<R, A>&,
                                                       const neon64&) noexcept {
  return reinterpret_cast<typename batch<R, A>::register_type>(value.data);
}
}  // namespace kernel
}  // namespace xsimd
#endif

// g++ 12 warns falsely about its own AVX-512 headers.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop

static_assert(XSIMD_VERSION_MAJOR >= 14, "poseseek needs xsimd 14");

#define POSESEEK_INLINE [[gnu::always_inline]] inline

// Hands the core a topic's table for this instruction set. Use it in namespace poseseek.
#define POSESEEK_EXPORT_TABLE(Table, table)    \
  template <>                                  \
  const Table& compiled_table<Table, kIsa>() { \
    return table;                              \
  }
#define POSESEEK_EXPORT_FLOAT_TABLES(Table, table)  \
  POSESEEK_EXPORT_TABLE(Table<float>, table<float>) \
  POSESEEK_EXPORT_TABLE(Table<double>, table<double>)

namespace poseseek {
namespace {

constexpr Isa kIsa = Isa::POSESEEK_KERNEL_ISA;
constexpr int kRegisters = kIsa == Isa::avx512 || kIsa == Isa::neon ? 32 : 16;

template <class T>
using Vec = xsimd::batch<T>;
template <class T>
constexpr Size kLanes = Vec<T>::size;
template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();
template <class T>
constexpr T kNan = std::numeric_limits<T>::quiet_NaN();

template <class T>
POSESEEK_INLINE Vec<T> load(const T* from) {
  return Vec<T>::load_unaligned(from);
}

template <class T>
POSESEEK_INLINE void store(T* to, Vec<T> value) {
  value.store_unaligned(to);
}

template <class T>
POSESEEK_INLINE T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
POSESEEK_INLINE T larger(T a, T b) {
  return a < b ? b : a;
}

// One of the two rows that result from swapping their off-diagonal blocks of `block` lanes.
// xsimd::shuffle mistakes the order for blocks of one lane for a zip, so this asks the compiler.
template <unsigned block, bool second, class T, unsigned... lane>
POSESEEK_INLINE Vec<T> swap_blocks(Vec<T> a, Vec<T> b, std::integer_sequence<unsigned, lane...>) {
  constexpr auto from = [](unsigned at) {
    return ((at & block) ? unsigned{kLanes<T>} + at - block : at) + (second ? block : 0);
  };
#ifdef __clang__
  return __builtin_shufflevector(a.data, b.data, from(lane)...);
#else
  using Order [[gnu::vector_size(sizeof a)]] = xsimd::as_unsigned_integer_t<T>;
  return __builtin_shuffle(a.data, b.data, Order{from(lane)...});
#endif
}

// Transposes a square of vectors in registers. xsimd's own goes through memory on AVX-512.
template <class T, unsigned block = kLanes<T> / 2>
POSESEEK_INLINE void transpose(Vec<T> (&rows)[kLanes<T>]) {
  if constexpr (kIsa != Isa::avx512) {
    xsimd::transpose(rows, rows + kLanes<T>);
  } else if constexpr (block > 0) {
    constexpr auto lanes = std::make_integer_sequence<unsigned, kLanes<T>>();
#pragma GCC unroll 16
    for (unsigned row = 0; row < kLanes<T>; ++row) {
      if (row & block) continue;
      const Vec<T> a = rows[row], b = rows[row + block];
      rows[row] = swap_blocks<block, false, T>(a, b, lanes);
      rows[row + block] = swap_blocks<block, true, T>(a, b, lanes);
    }
    transpose<T, block / 2>(rows);
  }
}

}  // namespace
}  // namespace poseseek
