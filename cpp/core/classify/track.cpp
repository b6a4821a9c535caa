#include "core/classify/track.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include "core/coordinates.hpp"
#include "core/glitches.hpp"
#include "core/upright.hpp"

namespace poseseek::classify {
namespace {

constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

[[noreturn]] void refuse(Size number, const std::string& reason) {
  throw std::invalid_argument("clip " + std::to_string(number) + " " + reason);
}

}  // namespace

template <class T>
void Track::read(const Frames<T>& source, const Clip& clip, Size number) {
  frames_ = source.count;
  width_ = 3 * source.groups;
  fps_ = clip.fps;
  points_.resize(frames_ * width_);
  const auto axes = upright_axes({source.values, clip.up_axis, clip.up_sign});
  const std::vector<bool> glitches = find_glitches(source);
  Coordinates origin{};
  bool seen = false, gaps = false;
  float* out = points_.data();
  for (Size frame = 0; frame < frames_; ++frame) {
    for (Size joint = 0; joint < source.groups; ++joint, out += 3) {
      const Coordinates point = point_at(source, frame, joint);
      const double size = largest_magnitude(point[0], point[1], point[2]);
      if (size > kLargestCoordinate) {
        refuse(number, "has an infinite or huge coordinate at frame " + std::to_string(frame) +
                           ", joint " + std::to_string(joint) + "; mark missing joints with NaN");
      }
      if (std::isnan(size) || (!glitches.empty() && glitches[frame * source.groups + joint])) {
        std::fill_n(out, 3, kMissing);
        gaps = true;
        continue;
      }
      if (!seen) origin = point;
      seen = true;
      for (int axis = 0; axis < 3; ++axis) {
        const auto [from, sign] = axes[axis];
        out[axis] = static_cast<float>(sign * (point[from] - origin[from]));
      }
    }
  }
  if (!seen) refuse(number, frames_ ? "has no joint that is not missing" : "has no frames");
  if (gaps) bridge_gaps();
}

void Track::load(const Clip& clip, Size number) {
  std::visit([&](const auto& source) { read(source, clip, number); }, clip.joints);
}

void Track::bridge_gaps() {
  for (Size column = 0; column < width_; ++column) {
    const auto at = [&](Size frame) -> float& { return points_[frame * width_ + column]; };
    Size previous = -1;
    for (Size frame = 0; frame < frames_; ++frame) {
      if (std::isnan(at(frame))) continue;
      const float before = at(previous < 0 ? frame : previous);
      const float step = (at(frame) - before) / static_cast<float>(frame - previous);
      for (Size gap = previous + 1; gap < frame; ++gap) {
        at(gap) = before + step * static_cast<float>(gap - previous);
      }
      previous = frame;
    }
    for (Size gap = previous + 1; previous >= 0 && gap < frames_; ++gap) at(gap) = at(previous);
  }
}

void Track::measure_progress(double motion) {
  progress_.assign(frames_ + 1, 0);
  for (Size frame = 0; motion > 0 && frame < frames_; ++frame) {
    const Size before = std::max<Size>(frame - 1, 0), after = std::min(frame + 1, frames_ - 1);
    const float *a = &points_[before * width_], *b = &points_[after * width_];
    float distance = 0;
    for (Size x = 0; x < width_; x += 3) {
      const float dx = b[x] - a[x], dy = b[x + 1] - a[x + 1], dz = b[x + 2] - a[x + 2];
      const float length = std::sqrt(dx * dx + dy * dy + dz * dz);
      distance += std::isnan(length) ? 0 : length;
    }
    progress_[frame + 1] = progress_[frame] + distance / std::max<Size>(after - before, 1);
  }
  const double travelled = progress_.back(), share = travelled > 0 ? motion : 0;
  for (Size edge = 0; edge <= frames_; ++edge) {
    const double by_motion = share > 0 ? share * progress_[edge] / travelled : 0;
    progress_[edge] = by_motion + (1 - share) * edge / frames_;
  }
}

void Track::place_samples(double motion, Size length) {
  measure_progress(motion);
  edges_.resize(length + 1);
  Size passed = 0;
  for (Size edge = 0; edge <= length; ++edge) {
    const double target = static_cast<double>(edge) / length;
    while (passed + 1 < frames_ && progress_[passed + 1] <= target) ++passed;
    const double step = progress_[passed + 1] - progress_[passed];
    edges_[edge] =
        passed + (step > 0 ? std::clamp((target - progress_[passed]) / step, 0.0, 1.0) : 0);
  }
}

void Track::add_mean(double low, double high, double factor, float* out) const {
  const Size first = static_cast<Size>(std::clamp<double>(low, 0, frames_ - 1));
  for (Size frame = first; frame < std::min<double>(high, frames_); ++frame) {
    const double from = frame == first ? low : frame;
    const double to = frame + 1 == frames_ ? high : std::min<double>(high, frame + 1);
    const float weight = static_cast<float>(factor * (to - from) / (high - low));
    const float* in = &points_[frame * width_];
    for (Size column = 0; column < width_; ++column) out[column] += weight * in[column];
  }
}

void Track::resample(double motion, Size length, float* out) {
  place_samples(motion, length);
  std::fill_n(out, length * width_, 0.f);
  for (Size sample = 0; sample < length; ++sample, out += width_) {
    const double begin = edges_[sample], end = edges_[sample + 1], middle = (begin + end) / 2;
    const double reach = std::max(end - begin, 1.0) / 2;
    add_mean(std::max(middle - reach, 0.0), std::min<double>(middle + reach, frames_), 1, out);
  }
}

void Track::velocities(double seconds, float* out) const {
  const Size length = std::ssize(edges_) - 1;
  std::fill_n(out, length * width_, 0.f);
  for (Size sample = 0; sample < length; ++sample, out += width_) {
    const double begin = edges_[sample], end = edges_[sample + 1], middle = (begin + end) / 2;
    const double reach = std::max({end - begin, 1.0, seconds * fps_});
    add_mean(middle, middle + reach, fps_ / reach, out);
    add_mean(middle - reach, middle, -fps_ / reach, out);
  }
}

void resample(const Batch& batch, Size joints, double motion, Size length, float* samples,
              Execution& execution) {
  const Size count = std::ssize(batch.clips), size = length * joints * 3;
  std::vector<Track> tracks(execution.workers(count, 5.0 * count * size));
  execution.run(count, std::ssize(tracks), [&](Size clip, int worker) {
    tracks[worker].load(batch.clips[clip], batch.first + clip);
    tracks[worker].resample(motion, length, samples + clip * size);
  });
}

}  // namespace poseseek::classify
