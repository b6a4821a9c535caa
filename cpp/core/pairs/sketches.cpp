#include "core/pairs/sketches.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "core/byte_kernels.hpp"
#include "core/search/ranking.hpp"

namespace poseseek {
namespace {

using Byte = std::uint8_t;

Byte rounded(float level) { return static_cast<Byte>(std::clamp(level + 0.5f, 0.0f, 255.0f)); }

// Draws straight lines across the steps that are NaN, and holds the ends. False if all are NaN.
bool fill_gaps(std::array<float, kSteps>& values) {
  int last_seen = -1;
  for (int step = 0; step < kSteps; ++step) {
    if (std::isnan(values[step])) continue;
    for (int gap = last_seen + 1; gap < step; ++gap) {
      const float from = values[last_seen < 0 ? step : last_seen];
      const float share =
          static_cast<float>(gap - last_seen) / static_cast<float>(step - last_seen);
      values[gap] = from + share * (values[step] - from);
    }
    last_seen = step;
  }
  if (last_seen < 0) return false;
  std::fill(values.begin() + last_seen + 1, values.end(), values[last_seen]);
  return true;
}

float mean_distance(const std::array<float, kSteps>& values, float centre) {
  float sum = 0;
  for (const float value : values) sum += std::abs(value - centre);
  return sum / kSteps;
}

// Turns (kSteps, pooled_features) means into a sketch.
void write_sketch(const MotionDescriptor& descriptor, const float* means,
                  const SketchRecipe& recipe, const float* weights, Byte* sketch) {
  const Size columns = std::ssize(recipe.sources), width = recipe.width();
  const Size pooled = pooled_features(descriptor);
  std::fill_n(sketch, kSketchRows * width, Byte{0});
  const auto row = [&](int number) { return sketch + number * width; };
  float heaviest = 0, total_weight = 0, total_variation = 0;
  for (Size column = 0; column < columns; ++column) {
    const Size source = recipe.sources[column];
    std::array<float, kSteps> values;
    for (int step = 0; step < kSteps; ++step) values[step] = means[step * pooled + source];
    if (!fill_gaps(values)) continue;
    for (int step = 0; step < kSteps; ++step) {
      row(step)[column] = rounded(128 + kSketchLevels * values[step]);
    }
    // Standing still is the mean for a feature of pose, and 0 for a rate.
    const bool is_pose = source < descriptor.pose_features();
    const float still = is_pose ? std::accumulate(values.begin(), values.end(), 0.0f) / kSteps : 0;
    const float variation = mean_distance(values, still);
    row(kSeenRow)[column] = 255;
    row(kVariationRow)[column] = rounded(kSketchLevels * variation);
    heaviest = std::max(heaviest, weights[column]);
    total_weight += weights[column];
    total_variation += weights[column] * variation;
  }
  if (!(heaviest > 0)) return;
  // As in search, a hidden feature stands still and adds its missing cost. Standing still is
  // already far from a lively clip, which therefore needs less of that cost.
  const float kept = kLeastVariation / (kLeastVariation + total_variation / total_weight);
  for (Size column = 0; column < columns; ++column) {
    if (!row(kSeenRow)[column] || !(weights[column] > 0)) continue;
    const float weight = kTopSketchWeight * weights[column] / heaviest;
    const float missing_cost = kSketchLevels * kept * recipe.missing_costs[column];
    row(kWeightRow)[column] = rounded(std::max(weight, 1.0f));
    row(kHiddenRow)[column] = rounded(row(kVariationRow)[column] + missing_cost);
  }
}

struct PoolingSpace {
  explicit PoolingSpace(const MotionDescriptor& descriptor)
      : pooler(descriptor), means(kSteps * pooled_features(descriptor)) {}

  Pooler pooler;
  std::vector<float> means;
};

// Calls body(space, number, joints) for each stretch, after checking them all.
template <class Body>
void for_each_stretch(const MotionDescriptor& descriptor, std::span<const Joints> recordings,
                      std::span<const Stretch> stretches, Size steps, Execution& execution,
                      Body body) {
  for (const Joints& joints : recordings) descriptor.check(joints, descriptor.features());
  double frames = 0;
  for (const auto& [recording, start, stop] : stretches) {
    if (recording < 0 || recording >= std::ssize(recordings) || start < 0 || start >= stop ||
        stop > frame_count(recordings[recording])) {
      throw std::invalid_argument("a stretch must have frames, and lie within its recording");
    }
    frames += static_cast<double>(stop - start + steps);
  }
  if (stretches.empty()) return;
  const double each =
      4 * descriptor.nanoseconds_per_frame() * frames / static_cast<double>(stretches.size());
  for_each_step<PoolingSpace>(execution, std::ssize(stretches), each, descriptor,
                              [&](PoolingSpace& space, Size number) {
                                const Size recording = stretches[number].recording;
                                try {
                                  body(space, number, recordings[recording]);
                                } catch (const std::overflow_error&) {
                                  throw RecordingOverflow(recording);
                                }
                              });
}

}  // namespace

void pool_stretches(const MotionDescriptor& descriptor, std::span<const Joints> recordings,
                    std::span<const Stretch> stretches, Size steps, float* means,
                    Execution& execution) {
  if (steps < 1) throw std::invalid_argument("expected at least one step");
  const Size values = steps * pooled_features(descriptor);
  for_each_stretch(descriptor, recordings, stretches, steps, execution,
                   [&](PoolingSpace& space, Size number, const Joints& joints) {
                     space.pooler.pool(joints, stretches[number].start, stretches[number].stop,
                                       steps, means + number * values, execution);
                   });
}

void make_sketches(const MotionDescriptor& descriptor, std::span<const Joints> recordings,
                   std::span<const Stretch> stretches, const SketchRecipe& recipe, Byte* sketches,
                   Execution& execution) {
  const Size columns = std::ssize(recipe.sources);
  const bool shares_weights = std::ssize(recipe.weights) == columns;
  const auto is_feature = [&](Size f) { return f >= 0 && f < pooled_features(descriptor); };
  if (!std::ranges::all_of(recipe.sources, is_feature) ||
      std::ssize(recipe.missing_costs) != columns ||
      (!shares_weights && std::ssize(recipe.weights) != columns * std::ssize(stretches))) {
    throw std::invalid_argument("expected a feature, a weight and a missing cost for each column");
  }
  for_each_stretch(descriptor, recordings, stretches, kSteps, execution,
                   [&](PoolingSpace& space, Size number, const Joints& joints) {
                     space.pooler.pool(joints, stretches[number].start, stretches[number].stop,
                                       kSteps, space.means.data(), execution);
                     write_sketch(descriptor, space.means.data(), recipe,
                                  recipe.weights.data() + (shares_weights ? 0 : number * columns),
                                  sketches + number * kSketchRows * recipe.width());
                   });
}

void lower_distances(const Sketches& rows, const Sketches& columns, bool triangle,
                     const DistanceTarget& target, Execution& execution) {
  const Size width = rows.width;
  if (columns.width != width || width % 4 != 0 || width > kWidestSketch) {
    throw std::invalid_argument("expected sketches of one width, with at most 60,000 features");
  }
  if (std::ssize(target.rows) != rows.count || std::ssize(target.columns) != columns.count) {
    throw std::invalid_argument("expected a place in the matrix for each sketch");
  }
  // A task compares one block of columns with this many rows, which stay in the cache meanwhile.
  constexpr Size kTaskRows = 256;
  struct Space {
    explicit Space(Size features)
        : scratch((kSketchRows + 1) * features * kSketchBlock),
          distances(kTaskRows * kSketchBlock) {}
    Buffer<Byte> scratch;
    Buffer<float> distances;
  };
  const auto compare = byte_kernels<SketchKernels>().distances;
  const Size blocks = ceil_div(columns.count, kSketchBlock);
  const Size tasks = blocks * ceil_div(rows.count, kTaskRows);
  const double each =
      0.5 * static_cast<double>(std::min(rows.count, kTaskRows) * kSketchBlock * width) + 1;
  for_each_step<Space>(execution, tasks, each, width, [&](Space& space, Size task) {
    const Size first_column = task % blocks * kSketchBlock, top = task / blocks * kTaskRows;
    const Size count = std::min(kSketchBlock, columns.count - first_column);
    const Size first = triangle ? std::max(top, first_column) : top;
    const Size stop = std::min(top + kTaskRows, rows.count);
    if (first >= stop) return;
    const Byte* block[kSketchBlock];
    for (Size at = 0; at < kSketchBlock; ++at) {
      block[at] = columns[first_column + std::min(at, count - 1)];
    }
    compare(rows[first], stop - first, block, width, space.scratch.data(), space.distances.data());
    for (Size row = first; row < stop; ++row) {
      for (Size at = 0; at < count; ++at) {
        float& entry = target.data[target.rows[row] + target.columns[first_column + at]];
        entry = std::min(entry, space.distances[(row - first) * kSketchBlock + at]);
      }
    }
  });
}

void make_symmetric(float* matrix, Size order, Execution& execution) {
  constexpr Size kStrip = 32;  // rows, so that the columns across the diagonal share cache lines
  const Size strips = ceil_div(order, kStrip);
  const int workers = execution.workers(strips, static_cast<double>(order * order));
  execution.run(strips, workers, [&](Size strip, int) {
    const Size first = strip * kStrip, stop = std::min(first + kStrip, order);
    for (Size column = 0; column < stop; ++column) {
      for (Size row = std::max(first, column + 1); row < stop; ++row) {
        float &below = matrix[row * order + column], &above = matrix[column * order + row];
        below = above = std::min(below, above);
      }
    }
  });
}

}  // namespace poseseek
