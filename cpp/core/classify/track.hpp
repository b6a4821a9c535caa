// A clip made ready for a classifier: upright, without gaps, and resampled to any length.
#pragma once

#include <array>
#include <span>
#include <variant>
#include <vector>

#include "core/parallel.hpp"
#include "kernels/layout.hpp"

namespace poseseek::classify {

// A caller's (frames, joints, 2 or 3) array, with the coordinate that points up and its sign.
struct Clip {
  std::variant<Frames<float>, Frames<double>> joints;
  int up_axis, up_sign;
  double fps;
};

// Clips, of which the first is number `first` in error messages. Results for a clip depend on
// neither the others nor the threads.
struct Batch {
  std::span<const Clip> clips;
  Size first;
};

// One worker's storage for a clip at a time.
class Track {
 public:
  // Turns the clip so that +y is up (z is 0 in 2D) and moves its first seen point to the origin.
  // A joint's gaps and glitches are bridged by straight lines and its ends held; one never seen
  // stays NaN. Throws std::invalid_argument, naming the clip by `number`, if it cannot be used.
  void load(const Clip& clip, Size number);

  // Writes (length, joints, 3). Each sample is the mean over the time that it stands for, and at
  // least over one frame, so that high frame rates do not alias and low ones interpolate.
  // At `motion` 0 the samples are evenly spaced in time, and at 1 in distance travelled.
  void resample(double motion, Size length, float* out);

  // Writes (length, joints, 3) for the samples of the last `resample`, in units a second: the step
  // from the mean place over the `seconds` before a sample to that over the `seconds` after it.
  // Those spans are at least a frame, and at least the time that the sample stands for.
  void velocities(double seconds, float* out) const;

  double duration() const { return frames_ / fps_; }

 private:
  template <class T>
  void read(const Frames<T>& source, const Clip& clip, Size number);
  void bridge_gaps();
  void measure_progress(double motion);
  void place_samples(double motion, Size length);
  // Adds `factor` times the mean between two times, in frames. The clip stands still past its ends.
  void add_mean(double low, double high, double factor, float* out) const;

  Size frames_ = 0, width_ = 0;
  double fps_ = 0;
  std::vector<float> points_;     // (frames, width), where width is 3 * joints
  std::vector<double> progress_;  // at the frames' edges, rising from 0
  std::vector<double> edges_;     // of the samples, in frames
};

// Loads and resamples each clip, and writes (clips, length, joints, 3).
void resample(const Batch& batch, Size joints, double motion, Size length, float* samples,
              Execution& execution);

}  // namespace poseseek::classify
