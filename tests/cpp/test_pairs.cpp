// Sketches, their distances and the nearest windows, against plain loops.
#include <cmath>
#include <numeric>
#include <random>

#include "check.hpp"
#include "core/pairs/nearest.hpp"
#include "core/pairs/sketches.hpp"

using namespace poseseek;

namespace {

using Byte = std::uint8_t;

// For two sketches that have the same weights, see everything and do not vary.
double plain_distance(const Byte* a, const Byte* b, Size width) {
  const Byte* const weights = a + kWeightRow * width;
  const double total = std::accumulate(weights, weights + width, 0);
  std::vector best(kSteps + 1, std::vector<double>(kSteps + 1, INFINITY));
  best[0][0] = 0;
  for (int i = 0; i < kSteps; ++i) {
    for (int j = std::max(0, i - kBand); j < std::min(kSteps, i + kBand + 1); ++j) {
      double cost = 0;
      for (Size f = 0; f < width; ++f) {
        cost += weights[f] * std::abs(a[i * width + f] - b[j * width + f]) / total / kSketchLevels;
      }
      const double sideways = std::min(best[i][j + 1], best[i + 1][j]) + cost + kWarpPenalty;
      best[i + 1][j + 1] = std::min(best[i][j] + 2 * cost, sideways);
    }
  }
  return best[kSteps][kSteps] / (2 * kSteps) / std::sqrt(kLeastVariation);
}

std::vector<float> square_matrix(const Sketches& sketches) {
  Execution execution(3);
  std::vector<float> matrix(sketches.count * sketches.count, INFINITY);
  std::vector<Size> rows, columns;
  for (Size at = 0; at < sketches.count; ++at) {
    rows.push_back(at * sketches.count);
    columns.push_back(at);
  }
  lower_distances(sketches, sketches, true, {matrix.data(), rows, columns}, execution);
  make_symmetric(matrix.data(), sketches.count, execution);
  return matrix;
}

void test_distances() {
  constexpr Size kCount = 277, kWidth = 12;
  std::mt19937 random(0);
  std::vector<Byte> bytes;
  for (Size at = 0; at < kCount * kSketchRows * kWidth; ++at) {
    const Size row = at / kWidth % kSketchRows;
    const Size weight = kTopSketchWeight - 5 * (at % kWidth);
    const Size fixed = row == kWeightRow ? weight : row == kSeenRow ? 255 : 0;
    bytes.push_back(static_cast<Byte>(row < kSteps ? random() : fixed));
  }
  const Sketches sketches{bytes.data(), kCount, kWidth};
  const std::vector<float> matrix = square_matrix(sketches);
  for (Size at = 0; at < kCount * kCount; at += 139) {
    const double expected = plain_distance(sketches[at / kCount], sketches[at % kCount], kWidth);
    CHECK(std::abs(matrix[at] - expected) <= 1e-5 * expected);
  }
}

// A bone that swings. Its sketches are near if they have the same phase, and gaps leave them
// finite.
void test_sketches() {
  constexpr Size kFrames = 400, kPeriod = 100;
  std::vector<float> joints;
  for (Size frame = 0; frame < kFrames; ++frame) {
    const float angle = std::sin(6.2831853f * static_cast<float>(frame % kPeriod) / kPeriod);
    const float gap = frame >= 320 && frame < 350 ? NAN : 0;
    joints.insert(joints.end(), {0, 0, std::sin(angle) + gap, std::cos(angle)});
  }
  MotionRecipe recipe{{{0, 0}, {1, 1}}, {{{{0, 1, 1}}}}, {}};
  recipe.measurements = {{Quantity::direction, 0, 1, 0, 1, {Component::right}},
                         {Quantity::velocity, 0, 1, 0, 1, {Component::right}}};
  const MotionDescriptor descriptor({2, {2, 1, 1}, 3, {0, 0}}, recipe, 30);
  const std::vector<Joints> recordings{Frames<float>{joints.data(), kFrames, 2, 2, 4, 2, 1}};
  const std::vector<Stretch> stretches{{0, 10, 60},  {0, 210, 260}, {0, 310, 360},
                                       {0, 60, 110}, {0, 399, 400}, {0, 330, 340}};
  const std::vector<Size> sources{0, 1, 2};
  const std::vector<float> ones(3, 1);
  std::vector<Byte> bytes(stretches.size() * kSketchRows * 4);
  Execution execution(2);
  make_sketches(descriptor, recordings, stretches, {sources, ones, ones}, bytes.data(), execution);
  const std::vector<float> matrix = square_matrix({bytes.data(), std::ssize(stretches), 4});
  CHECK(matrix[1] == 0 && matrix[2] > 0 && matrix[2] < matrix[3]);
  CHECK(std::ranges::all_of(matrix, [](float distance) { return std::isfinite(distance); }));
  const std::vector<Stretch> beyond{{0, 399, 401}};
  CHECK(refusal([&] {
          make_sketches(descriptor, recordings, beyond, {sources, ones, ones}, bytes.data(),
                        execution);
        }) != "");
}

// Without overlaps, the neighbours are simply the nearest.
void test_nearest() {
  constexpr Size kWindows = 301, kCount = 4;
  std::mt19937 random(0);
  std::vector<Byte> bytes(kWindows * kFingerprintBytes);
  for (Byte& byte : bytes) byte = static_cast<Byte>(random() % (kTopFingerprint + 1));
  std::vector<Size> starts(kWindows), stops(kWindows), neighbours(kWindows * kCount);
  std::iota(starts.begin(), starts.end(), 0);
  std::iota(stops.begin(), stops.end(), 1);
  std::vector<std::int32_t> distances(kWindows * kCount);
  Execution execution(3);
  nearest_windows({bytes, starts, stops}, starts, kCount, neighbours.data(), distances.data(),
                  execution);
  for (Size query = 0; query < kWindows; query += 6) {
    std::vector<std::pair<int, Size>> expected;
    for (Size window = 0; window < kWindows; ++window) {
      int sum = 0;
      for (Size at = 0; at < kFingerprintBytes; ++at) {
        const int difference =
            bytes[query * kFingerprintBytes + at] - bytes[window * kFingerprintBytes + at];
        sum += difference * difference;
      }
      if (window != query) expected.emplace_back(sum, window);
    }
    std::ranges::sort(expected);
    for (Size rank = 0; rank < kCount; ++rank) {
      CHECK(expected[rank] ==
            std::pair(distances[query * kCount + rank], neighbours[query * kCount + rank]));
    }
  }
}

}  // namespace

int main() {
  on_every_isa([] {
    test_distances();
    test_sketches();
    test_nearest();
  });
}
