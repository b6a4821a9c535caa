#include "kernels/pairs/nearest.hpp"

#include "kernels/search/bytes.hpp"

namespace poseseek {
namespace {

constexpr Size kWindowLanes = kLanes<std::int32_t>;
// The queries and the vectors of windows whose sums stay in registers.
constexpr int kHeight = kRegisters == 32 ? 5 : 2, kWidth = 4;

[[gnu::flatten]] Size near_pairs(const std::uint8_t* queries, const std::int32_t* limits,
                                 Size count, const FingerprintPage& page, NearPair* pairs) {
  NearPair* next = pairs;
  for_blocks<kHeight>(count, [&]<int height>(Size top) {
    for (Size first = 0; first < kPageWindows; first += kWidth * kWindowLanes) {
      Sums products[height][kWidth];
      const auto each = [&](auto visit) __attribute__((always_inline)) {
#pragma GCC unroll 8
        for (int q = 0; q < height; ++q) {
#pragma GCC unroll 4
          for (int v = 0; v < kWidth; ++v) visit(q, v);
        }
      };
      each([&](int q, int v) { products[q][v] = Sums(0); });
      for (Size byte = 0; byte < kFingerprintBytes; byte += 4) {
        Bytes windows[kWidth], query;
#pragma GCC unroll 4
        for (int v = 0; v < kWidth; ++v) {
          windows[v] =
              pinned(load(page.bytes + byte * kPageWindows + 4 * (first + v * kWindowLanes)));
        }
        each([&](int q, int v) {
          if (v == 0) query = repeated(queries + (top + q) * kFingerprintBytes + byte);
          products[q][v] = add_products(products[q][v], windows[v], query);
        });
      }
      each([&](int q, int v) {
        const Size window = first + v * kWindowLanes;
        const Sums distances = load(page.squares + window) - products[q][v] - products[q][v];
        std::uint64_t near = (distances < Sums(limits[top + q])).mask();
        if (__builtin_expect(near == 0, true)) return;
        std::int32_t values[kWindowLanes];
        store(values, distances);
        for (; near; near &= near - 1) {
          const int lane = __builtin_ctzll(near);
          *next++ = {static_cast<std::int32_t>(top + q), static_cast<std::int32_t>(window + lane),
                     values[lane]};
        }
      });
    }
  });
  return next - pairs;
}

constexpr NearestKernels kTable{near_pairs};

}  // namespace

POSESEEK_EXPORT_TABLE(NearestKernels, kTable)

}  // namespace poseseek
