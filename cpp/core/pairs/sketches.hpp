// Sketches of clips (kernels/pairs/sketch.hpp), and the distances between all of them.
#pragma once

#include <span>

#include "core/pairs/pooling.hpp"
#include "kernels/pairs/sketch.hpp"

namespace poseseek {

// Frames [start, stop) of one of some recordings.
struct Stretch {
  Size recording, start, stop;
};

// Writes each stretch's (steps, pooled_features) means. Like make_sketches, it throws
// RecordingOverflow for an infinite coordinate.
void pool_stretches(const MotionDescriptor& descriptor, std::span<const Joints> recordings,
                    std::span<const Stretch> stretches, Size steps, float* means,
                    Execution& execution);

// What goes into a sketch. Each list has an entry for each of its columns.
struct SketchRecipe {
  std::span<const Size> sources;  // which of the pooled features it is
  std::span<const float> missing_costs;
  // One such list for all stretches, or one for each. Only their ratios matter.
  std::span<const float> weights;

  Size width() const { return round_up(std::ssize(sources), 4); }
};

// Writes a (kSketchRows, recipe.width()) sketch for each stretch.
void make_sketches(const MotionDescriptor& descriptor, std::span<const Joints> recordings,
                   std::span<const Stretch> stretches, const SketchRecipe& recipe,
                   std::uint8_t* sketches, Execution& execution);

struct Sketches {
  const std::uint8_t* data;
  Size count, width;

  const std::uint8_t* operator[](Size at) const { return data + at * kSketchRows * width; }
};

// Where distances go: that of row r and column c to data[rows[r] + columns[c]].
struct DistanceTarget {
  float* data;
  std::span<const Size> rows, columns;
};

// Lowers each entry of the target to its pair's distance. With `triangle`, rows and columns are the
// same sketches, and the pairs whose row comes before their column may be left out.
void lower_distances(const Sketches& rows, const Sketches& columns, bool triangle,
                     const DistanceTarget& target, Execution& execution);

// Lowers each entry of a contiguous square matrix to the one across the diagonal.
void make_symmetric(float* matrix, Size order, Execution& execution);

}  // namespace poseseek
