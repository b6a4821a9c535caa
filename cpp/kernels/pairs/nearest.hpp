// Squared Euclidean distances between fingerprints: short vectors of bytes that stand for windows.
//
// In whole numbers, |q - w|^2 = |q|^2 + |w|^2 - 2 q.w, so one dot product of bytes does the work.
#pragma once

#include <cstdint>

#include "kernels/isa.hpp"

namespace poseseek {

inline constexpr Size kFingerprintBytes = 64;
// The dot product of bytes needs one side to be this small.
inline constexpr int kTopFingerprint = 64;

// A page holds this many windows as (kFingerprintBytes / 4, kPageWindows, 4) bytes, so that a
// 32-bit lane has four bytes of one window.
inline constexpr Size kPageWindows = 128;

struct alignas(kVectorBytes) FingerprintPage {
  std::uint8_t bytes[kFingerprintBytes * kPageWindows];
  std::int32_t squares[kPageWindows];  // |w|^2
};

// A pair that is nearer than its query's limit. Distances and limits leave out |q|^2.
struct NearPair {
  std::int32_t query, window, distance;
};

struct NearestKernels {
  // Lists the near pairs of contiguous queries and one page, and returns their number. Those of one
  // query are in the order of their windows.
  Size (*near_pairs)(const std::uint8_t* queries, const std::int32_t* limits, Size count,
                     const FingerprintPage& page, NearPair* pairs);
};

}  // namespace poseseek
