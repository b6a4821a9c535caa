#include "core/classify/classifier.hpp"

#include <cmath>
#include <stdexcept>
#include <string>

#include "core/dispatch.hpp"
#include "core/glitches.hpp"

namespace poseseek::classify {
namespace {

// A landmark further away than this adds nothing, and would slow the sums with subnormal numbers.
constexpr float kLargestExponent = 40;

// Some joints of a clip, which are copied into `storage`.
Clip cut_out(Clip clip, std::span<const Size> places, std::vector<double>& storage) {
  clip.joints = std::visit(
      [&](const auto& frames) {
        const Size joints = std::ssize(places), axes = frames.values;
        storage.reserve(frames.count * joints * axes);
        for (Size frame = 0; frame < frames.count; ++frame) {
          for (const Size place : places) {
            const Coordinates point = point_at(frames, frame, place);
            storage.insert(storage.end(), point.begin(), point.begin() + axes);
          }
        }
        return Frames<double>{storage.data(), frames.count, joints, axes, joints * axes, axes, 1};
      },
      clip.joints);
  return clip;
}

// Writes the rows of `scores` for the clips that show the part, and marks them as `seen`.
void score(const Part& part, const Batch& batch, float* scores, std::uint8_t* seen,
           Execution& execution) {
  const Size count = std::ssize(batch.clips), classes = std::ssize(part.intercepts);
  std::vector<Clip> clips;
  std::vector<std::vector<double>> storage(count);
  for (Size at = 0; at < count; ++at) {
    const Clip& clip = batch.clips[at];
    seen[at] = part.places.empty() || shows(clip, part.places);
    if (!seen[at]) continue;
    clips.push_back(part.places.empty() ? clip : cut_out(clip, part.places, storage[at]));
  }
  std::vector<float> products(clips.size() * classes);
  describe(part.figure, part.bank, {clips, batch.first}, part.weights, products.data(), execution);
  const float* product = products.data();
  for (Size at = 0; at < count; ++at) {
    for (Size label = 0; seen[at] && label < classes; ++label) {
      scores[at * classes + label] = *product++ + part.intercepts[label];
    }
  }
}

// Turns blended scores into logits. Each thread has one, for its scratch.
class Calibrator {
 public:
  explicit Calibrator(const Calibration& calibration)
      : calibration_(calibration),
        classes_(std::ssize(calibration.scarce)),
        nearness_(std::ssize(calibration.landmarks) / classes_),
        corrections_(classes_) {}

  void apply(float* scores) {
    const Size count = nearness_.size();
    float* const nearness = nearness_.data();
    std::fill_n(nearness, count, 0.0f);
    for (Size label = 0; label < classes_; ++label) {
      const float own = scores[label], *const marks = calibration_.landmarks.data() + label * count;
      for (Size at = 0; at < count; ++at) nearness[at] += (marks[at] - own) * (marks[at] - own);
    }
    for (Size at = 0; at < count; ++at) {
      const float exponent = calibration_.gamma * nearness[at];
      nearness[at] = exponent < kLargestExponent ? std::exp(-exponent) : 0;
    }
    kernels_.multiply(calibration_.corrections.data(), classes_, count, nearness,
                      corrections_.data());
    correct(scores, corrections_.data(), calibration_.scarce);
    for (Size label = 0; label < classes_; ++label) scores[label] *= calibration_.sharpness;
  }

 private:
  const FeatureKernels& kernels_ = kernels<FeatureKernels>();
  const Calibration& calibration_;
  Size classes_;
  Buffer<float> nearness_, corrections_;
};

}  // namespace

void Classifier::check() const {
  require(classes() > 0 && std::ranges::count(calibration.scarce, 0) > 0, "scarce");
  require(calibration.landmarks.size() == calibration.corrections.size() &&
              std::ssize(calibration.landmarks) % classes() == 0,
          "landmarks");
  require(!parts.empty() && shares.size() == parts.size(), "shares");
  for (const Part& part : parts) {
    require(std::ssize(part.intercepts) == classes() &&
                std::ssize(part.weights) == classes() * part.bank.features(),
            "weights");
  }
}

void Classifier::logits(const Batch& batch, float* result, Execution& execution) const {
  const Size count = std::ssize(batch.clips), size = count * classes();
  if (!parts[0].places.empty()) {
    // This refuses a bad clip before it is cut into parts, where its joints get other numbers.
    std::vector<float> unused(count * joints * 3);
    resample(batch, joints, 0, 1, unused.data(), execution);
  }
  std::vector<float> scores(parts.size() * size);
  std::vector<std::uint8_t> seen(parts.size() * count);
  for (Size at = 0; at < std::ssize(parts); ++at) {
    score(parts[at], batch, scores.data() + at * size, seen.data() + at * count, execution);
  }
  for (Size clip = 0; clip < count; ++clip) {
    bool is_seen = false;
    for (Size at = 0; at < std::ssize(parts); ++at) is_seen |= seen[at * count + clip];
    if (!is_seen) {
      throw std::invalid_argument("clip " + std::to_string(batch.first + clip) +
                                  " shows none of the joints that the model reads");
    }
  }
  blend(scores.data(), seen, shares, classes(), result);
  const double nanoseconds = 100 + 0.5 * static_cast<double>(calibration.landmarks.size());
  for_each_step<Calibrator>(
      execution, count, nanoseconds, calibration,
      [&](Calibrator& calibrator, Size clip) { calibrator.apply(result + clip * classes()); });
}

void blend(const float* scores, std::span<const std::uint8_t> seen, std::span<const float> shares,
           Size classes, float* result) {
  const Size parts = std::ssize(shares), clips = std::ssize(seen) / parts;
  std::fill_n(result, clips * classes, 0.0f);
  for (Size clip = 0; clip < clips; ++clip) {
    float total = 0;
    for (Size part = 0; part < parts; ++part) total += seen[part * clips + clip] ? shares[part] : 0;
    for (Size part = 0; part < parts; ++part) {
      const Size row = part * clips + clip;
      for (Size label = 0; seen[row] && label < classes; ++label) {
        result[clip * classes + label] += shares[part] / total * scores[row * classes + label];
      }
    }
  }
}

void correct(float* scores, const float* corrections, std::span<const Size> scarce) {
  float before = -INFINITY, after = -INFINITY;
  for (std::size_t label = 0; label < scarce.size(); ++label) {
    if (scarce[label]) continue;
    before = std::max(before, scores[label]);
    after = std::max(after, scores[label] + corrections[label]);
  }
  for (std::size_t label = 0; label < scarce.size(); ++label) {
    scores[label] +=
        scarce[label] ? std::max(corrections[label], after - before) : corrections[label];
  }
}

bool shows(const Clip& clip, std::span<const Size> places) {
  return std::visit(
      [&](const auto& frames) {
        const auto is_seen = [&](Size joint) {
          for (Size frame = 0; frame < frames.count; ++frame) {
            const auto [x, y, z] = point_at(frames, frame, joint);
            if (!std::isnan(x + y + z)) return true;
          }
          return false;
        };
        return std::ranges::count_if(places, is_seen) > 1;
      },
      clip.joints);
}

}  // namespace poseseek::classify
