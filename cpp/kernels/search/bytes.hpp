// The operations on vectors of bytes that xsimd lacks.
#pragma once

#include "kernels/search/blocks.hpp"

#if defined(__AVX512F__)
#define POSESEEK_X86(name) _mm512_##name
#elif defined(__AVX2__)
#define POSESEEK_X86(name) _mm256_##name
#elif defined(__SSE2__)
#define POSESEEK_X86(name) _mm_##name
#endif

namespace poseseek {
namespace {

using Bytes = Vec<std::uint8_t>;
using Sums = Vec<std::int32_t>;

// Four bytes in every 32-bit lane.
POSESEEK_INLINE Bytes repeated(const std::uint8_t* four) {
  std::uint32_t word;
  __builtin_memcpy(&word, four, sizeof word);
  return xsimd::bitwise_cast<std::uint8_t>(Vec<std::uint32_t>(word));
}

// xsimd does not know that SSE2 has this.
POSESEEK_INLINE Bytes least(Bytes a, Bytes b) {
#ifdef POSESEEK_X86
  return POSESEEK_X86(min_epu8)(a, b);
#else
  return xsimd::min(a, b);
#endif
}

// Turns a vector from each of four rows into four vectors with a column in each 32-bit lane. The
// columns are in the order that `narrowed` undoes, since x86 shuffles within 128 bits.
POSESEEK_INLINE void interleave(Bytes (&rows)[4]) {
#if defined(__AVX512F__)
  for (Bytes& row : rows)
    row = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), row);
#elif defined(__AVX2__)
  for (Bytes& row : rows) row = _mm256_permute4x64_epi64(row, 0b11011000);
#endif
#ifdef POSESEEK_X86
  const Bytes low[2] = {POSESEEK_X86(unpacklo_epi8)(rows[0], rows[1]),
                        POSESEEK_X86(unpacklo_epi8)(rows[2], rows[3])};
  const Bytes high[2] = {POSESEEK_X86(unpackhi_epi8)(rows[0], rows[1]),
                         POSESEEK_X86(unpackhi_epi8)(rows[2], rows[3])};
  rows[0] = POSESEEK_X86(unpacklo_epi16)(low[0], low[1]);
  rows[1] = POSESEEK_X86(unpackhi_epi16)(low[0], low[1]);
  rows[2] = POSESEEK_X86(unpacklo_epi16)(high[0], high[1]);
  rows[3] = POSESEEK_X86(unpackhi_epi16)(high[0], high[1]);
#else
  const uint8x16x2_t even = vzipq_u8(rows[0], rows[2]), odd = vzipq_u8(rows[1], rows[3]);
  rows[0] = vzip1q_u8(even.val[0], odd.val[0]);
  rows[1] = vzip2q_u8(even.val[0], odd.val[0]);
  rows[2] = vzip1q_u8(even.val[1], odd.val[1]);
  rows[3] = vzip2q_u8(even.val[1], odd.val[1]);
#endif
}

// Adds each lane's four products. Weights are at most 64, so that two products fit in 15 bits.
POSESEEK_INLINE Sums add_products(Sums sum, Bytes values, Bytes weights) {
#if defined(__AVX512F__)
  // VNNI is not part of x86-64-v4, so only the assembler is told of it. The core checks the CPU.
  __m512i held = sum;
  asm("vpdpbusd %2, %1, %0" : "+v"(held) : "v"(values.data), "v"(weights.data));
  return held;
#elif defined(__AVX2__)
  const Sums four = _mm256_madd_epi16(_mm256_maddubs_epi16(values, weights), _mm256_set1_epi16(1));
  return pinned(sum + four);
#elif defined(__SSE2__)
  const __m128i low = _mm_set1_epi16(0xff);
  const Sums even = _mm_madd_epi16(_mm_and_si128(values, low), _mm_and_si128(weights, low));
  const Sums odd = _mm_madd_epi16(_mm_srli_epi16(values, 8), _mm_srli_epi16(weights, 8));
  return pinned(sum + (even + odd));
#else
  const uint16x8_t two = vpaddq_u16(vmull_u8(vget_low_u8(values), vget_low_u8(weights)),
                                    vmull_high_u8(values, weights));
  return vpadalq_s16(sum, vreinterpretq_s16_u16(two));
#endif
}

// Two vectors of sums as one of 16-bit numbers, which saturate at 0 and at 32767 or above.
POSESEEK_INLINE Vec<std::uint16_t> narrowed(Sums first, Sums second) {
#if defined(__AVX2__)
  return POSESEEK_X86(packus_epi32)(first, second);
#elif defined(__SSE2__)
  return _mm_max_epi16(_mm_packs_epi32(first, second), _mm_setzero_si128());
#else
  return vqmovun_high_s32(vqmovun_s32(first), second);
#endif
}

// Sixteen bytes in every 128 bits.
POSESEEK_INLINE Bytes repeated_table(const std::uint8_t* table) {
#if defined(__AVX512F__)
  return _mm512_maskz_broadcast_i32x4(0xffff,
                                      _mm_loadu_si128(reinterpret_cast<const __m128i*>(table)));
#elif defined(__AVX2__)
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(table)));
#else
  return load(table);
#endif
}

// The entries of a repeated table at places from 0 to 15.
POSESEEK_INLINE Bytes looked_up(Bytes table, Bytes places) {
#if defined(__AVX2__)
  return POSESEEK_X86(shuffle_epi8)(table, places);
#elif defined(__SSE2__)
  // This is SSSE3, so only the assembler is told of it. The core checks the CPU.
  __m128i held = table;
  asm("pshufb %1, %0" : "+x"(held) : "x"(places.data));
  return held;
#else
  return vqtbl1q_u8(table, places);
#endif
}

// The last lane of `before`, and then all but the last of `now`.
POSESEEK_INLINE Vec<std::uint16_t> one_lane_later(Vec<std::uint16_t> before,
                                                  Vec<std::uint16_t> now) {
#if defined(__AVX512F__)
  return _mm512_permutex2var_epi16(before, load(kShiftOrders<std::uint16_t>.lanes[31]), now);
#elif defined(__AVX2__)
  return _mm256_alignr_epi8(now, _mm256_permute2x128_si256(before, now, 0x21), 14);
#elif defined(__SSE2__)
  return _mm_or_si128(_mm_srli_si128(before, 14), _mm_slli_si128(now, 2));
#else
  return vextq_u16(before, now, 7);
#endif
}

// Stores 16 numbers from 0 to 255.
POSESEEK_INLINE void store_sixteen_bytes(const Sums* numbers, std::uint8_t* bytes) {
#if defined(__AVX512F__)
  _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes),
                   _mm512_maskz_cvtepi32_epi8(0xffff, numbers[0]));
#elif defined(__AVX2__)
  const __m256i words = _mm256_permute4x64_epi64(narrowed(numbers[0], numbers[1]), 0b11011000);
  _mm_storeu_si128(
      reinterpret_cast<__m128i*>(bytes),
      _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
#elif defined(__SSE2__)
  store(bytes, Bytes(_mm_packus_epi16(narrowed(numbers[0], numbers[1]),
                                      narrowed(numbers[2], numbers[3]))));
#else
  vst1q_u8(bytes, vmovn_high_u16(vmovn_u16(narrowed(numbers[0], numbers[1])),
                                 narrowed(numbers[2], numbers[3])));
#endif
}

}  // namespace
}  // namespace poseseek
