// Makes the coarse level (coarse.hpp). Every instruction set gives the same bytes.
#include "kernels/search/blocks.hpp"
#include "kernels/search/coarse.hpp"

namespace poseseek {
namespace {

using Floats = Vec<float>;
using Keys = Vec<std::int32_t>;
constexpr Size kWide = kLanes<float>;
// Every fourth pooled frame is trained on, which misses no movement of half a second.
constexpr Size kSampleStep = 4, kSampleFrames = kSectionFrames / kSampleStep;
constexpr int kRounds = 4;
constexpr Size kUsualSeeds = 11;
// A missing code lies far from all others, so that gaps get centroids of their own.
constexpr float kMissingPlace = -200;

void pool_pairs(const Code* codes, Size pairs, Code* means) {
  constexpr Size kRun = 64;
  for (Size first = 0; first < pairs; first += kRun) {
    Code run[kRun];
    for (Size at = 0; at < kRun; ++at) {
      const Code a = codes[2 * (first + at)], b = codes[2 * (first + at) + 1];
      const Code low = smaller(a, b), high = larger(a, b) == kMissingCode ? low : larger(a, b);
      run[at] = static_cast<Code>((low + high + 1) >> 1);
    }
    __builtin_memcpy(means + first, run, kRun);
  }
}

POSESEEK_INLINE float placed(Code code, float weight) {
  const auto value = static_cast<float>(code);
  return (value + static_cast<float>(code == kMissingCode) * (kMissingPlace - kMissingCode)) *
         weight;
}

// A squared distance with a number in its last bits. Such keys sort as the distances do.
POSESEEK_INLINE Keys keyed(Floats distance, std::int32_t numbers, Keys number) {
  return (xsimd::bitwise_cast<std::int32_t>(distance) & Keys(-numbers)) | number;
}

// Points are (planes, kSampleFrames).
template <int planes>
class Quantiser {
 public:
  Quantiser(const float* weights, Code* centroids) : weights_(weights), centroids_(centroids) {}

  void place(const Code* __restrict codes, Size stride, float* __restrict points) const {
    for (int p = 0; p < planes; ++p) {
      const float weight = weights_[p];
      for (Size at = 0; at < kSampleFrames; ++at)
        points[p * kSampleFrames + at] = placed(codes[p * stride + at], weight);
    }
  }

  // Most centroids start at points that are spread over time. Each of the others starts at the
  // point that is farthest from all before it, so that rare movements get centroids too.
  void seed(const Code* sample, const float* points, float* distances) {
    std::int32_t lanes[kWide];
    for (int lane = 0; lane < kWide; ++lane) lanes[lane] = lane;
    for (Size at = 0; at < kSampleFrames; ++at) distances[at] = kInfinity<float>;
    for (Size centroid = 0, chosen = 0; centroid < kCentroids; ++centroid) {
      for (int p = 0; p < planes; ++p) set(centroid, p, sample[p * kSampleFrames + chosen]);
      Keys farthest(0), numbers = load(lanes);
      for (Size at = 0; at < kSampleFrames; at += kWide, numbers += Keys(kWide)) {
        const Floats distance = xsimd::min(load(distances + at), squared(points + at, centroid));
        store(distances + at, distance);
        farthest = xsimd::max(farthest, keyed(distance, kSampleFrames, numbers));
      }
      chosen = centroid + 1 < kUsualSeeds ? (centroid + 1) * kSampleFrames / kUsualSeeds
                                          : xsimd::reduce_max(farthest) % kSampleFrames;
    }
  }

  void assign(const float* __restrict points, std::uint8_t* __restrict nearest) const {
    std::int32_t keys[kSampleFrames];
    for (Size at = 0; at < kSampleFrames; at += kWide) {
      Keys best(std::numeric_limits<std::int32_t>::max());
#pragma GCC unroll 16
      for (int centroid = 0; centroid < kCentroids; ++centroid)
        best = xsimd::min(best, keyed(squared(points + at, centroid), kCentroids, Keys(centroid)));
      store(keys + at, best);
    }
    for (Size at = 0; at < kSampleFrames; ++at) nearest[at] = keys[at] & (kCentroids - 1);
  }

  // Moves each centroid to the mean of its points. It lacks a plane that most of them lack.
  void recentre(const Code* sample, const std::uint8_t* nearest) {
    // Each sum holds three: of the codes that are there, of their number, and of the points.
    constexpr int kBits = 21;
    constexpr std::int64_t kField = (1 << kBits) - 1;
    std::int64_t sums[kCentroids][planes] = {};
    for (Size at = 0; at < kSampleFrames; ++at) {
      for (int p = 0; p < planes; ++p) {
        const Code code = sample[p * kSampleFrames + at];
        sums[nearest[at]][p] +=
            (std::int64_t{1} << 2 * kBits) + (code == kMissingCode ? 0 : (1 << kBits) + code);
      }
    }
    for (Size centroid = 0; centroid < kCentroids; ++centroid) {
      for (int p = 0; p < planes; ++p) {
        const std::int64_t all = sums[centroid][p], points = all >> 2 * kBits;
        const std::int64_t present = all >> kBits & kField, sum = all & kField;
        if (points == 0) continue;
        set(centroid, p,
            2 * present < points ? kMissingCode : static_cast<Code>((sum + present / 2) / present));
      }
    }
  }

 private:
  void set(Size centroid, int plane, Code code) {
    centroids_[plane * kCentroids + centroid] = code;
    places_[centroid][plane] = placed(code, weights_[plane]);
  }

  POSESEEK_INLINE Floats squared(const float* points, Size centroid) const {
    Floats sum;
#pragma GCC unroll 4
    for (int p = 0; p < planes; ++p) {
      const Floats difference = load(points + p * kSampleFrames) - places_[centroid][p];
      sum = p ? sum + difference * difference : difference * difference;
    }
    return sum;
  }

  const float* weights_;
  Code* centroids_;
  float places_[kCentroids][planes];
};

template <int planes>
[[gnu::flatten]] void quantise_planes(const Code* pooled, const float* weights, Size frames,
                                      float* scratch, Code* centroids, std::uint8_t* nearest) {
  Code sample[planes * kSampleFrames];
  for (Size at = 0; at < kSampleFrames; ++at) {
    const Size frame = at * frames / kSampleFrames;
    for (int p = 0; p < planes; ++p)
      sample[p * kSampleFrames + at] = pooled[p * kSectionFrames + frame];
  }
  Quantiser<planes> quantiser(weights, centroids);
  quantiser.place(sample, kSampleFrames, scratch);
  quantiser.seed(sample, scratch, scratch + planes * kSampleFrames);
  for (int round = 0; round < kRounds; ++round) {
    quantiser.assign(scratch, nearest);
    quantiser.recentre(sample, nearest);
  }
  for (Size first = 0; first < kSectionFrames; first += kSampleFrames) {
    quantiser.place(pooled + first, kSectionFrames, scratch);
    quantiser.assign(scratch, nearest + first);
  }
}

void quantise(const Code* pooled, const float* weights, Size planes, Size frames, float* scratch,
              Code* centroids, std::uint8_t* nearest) {
  constexpr decltype(&quantise_planes<1>) kByPlanes[kMostSubspacePlanes] = {
      quantise_planes<1>, quantise_planes<2>, quantise_planes<3>};
  kByPlanes[planes - 1](pooled, weights, frames, scratch, centroids, nearest);
}

constexpr QuantiseKernels kTable{pool_pairs, quantise};

}  // namespace

POSESEEK_EXPORT_TABLE(QuantiseKernels, kTable)

}  // namespace poseseek
