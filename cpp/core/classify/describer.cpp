#include "core/classify/describer.hpp"

#include <cmath>

#include "core/parallel.hpp"
#include "core/spd/packs.hpp"

namespace poseseek::classify {
namespace {

// Half by time and half by distance travelled: pauses shrink, but a held pose is still seen.
constexpr double kMotion = 0.5;
// Long enough to quieten a tracker's jitter, and short enough to keep the strokes of a shake.
constexpr double kSmoothingSeconds = 0.2;

// Rows of kSamples that start on a vector boundary and have their margins.
class Rows {
 public:
  explicit Rows(Size count) : memory_((count + 1) * kPitch) {}
  float* data() const { return memory_.data() + 2 * kMargin; }

 private:
  Buffer<float> memory_;
};

// One worker's way from a clip to its channels.
class Measurer {
 public:
  explicit Measurer(const Figure& figure)
      : figure_(figure),
        points_(figure.posed_points()),
        samples_(kSamples * figure.source_joints * 3),
        velocities_(kSamples * figure.source_joints * 3),
        posed_(kSamples * points_ * 3),
        rows_(points_ * 3),
        channels_(figure.groups().end) {}

  void load(const Batch& batch, Size clip) {
    track_.load(batch.clips[clip], batch.first + clip);
    track_.resample(kMotion, kSamples, samples_.data());
    if (std::ranges::all_of(figure_.joints, [&](Index j) { return std::isnan(samples_[3 * j]); })) {
      throw std::invalid_argument("clip " + std::to_string(batch.first + clip) +
                                  " shows none of the joints that the model reads");
    }
    track_.velocities(kSmoothingSeconds, velocities_.data());
    log_seconds_ = static_cast<float>(std::log(track_.duration()));
  }

  float* channels(bool mirrored) {
    figure_.pose(samples_.data(), velocities_.data(), mirrored, posed_.data());
    const Frames<float> posed{posed_.data(), kSamples, points_, 3, 3 * points_, 3, 1};
    layout_.to_tile(posed, 0, kSamples, rows_.data(), kPitch);
    kernels_.measure(figure_.links(), rows_.data(), log_seconds_, channels_.data());
    return channels_.data();
  }

 private:
  const FeatureKernels& kernels_ = kernels<FeatureKernels>();
  const LayoutKernels<float>& layout_ = kernels<LayoutKernels<float>>();
  const Figure& figure_;
  Size points_;
  Track track_;
  Buffer<float> samples_, velocities_, posed_;
  Rows rows_, channels_;
  float log_seconds_ = 0;
};

// One worker's way from channels to features.
class Filterer {
 public:
  explicit Filterer(const Bank& bank) : bank_(bank), packs_(bank.order) {}

  void run(float* channels, float* features) {
    kernels_.standardise(channels, std::ssize(bank_.gains), bank_.centres.data(),
                         bank_.gains.data());
    for (Size first = 0; first < bank_.gaussians; first += 2 * packs_.lanes) {
      embed(channels, first, features + first * entries_);
    }
    features += bank_.gaussians * entries_;
    for (Size block = bank_.gaussians; block < bank_.blocks(); ++block, features += 2 * kFilters) {
      respond(block, channels);
      kernels_.pool(responses_.data(), features);
    }
  }

 private:
  struct Pack {
    Buffer<float> matrix, values, vectors;
  };

  Pack new_pack() const {
    const Size n = bank_.order;
    return {packs_.allocate(entries_), packs_.allocate(n + 1), packs_.allocate(n * n)};
  }

  void respond(Size block, const float* channels) {
    const Size start = bank_.starts[block];
    kernels_.respond({bank_.starts[block + 1] - start, bank_.offsets.data() + start,
                      bank_.weights.data() + start * kFilters, &bank_.floors[block * kFilters]},
                     channels, responses_.data());
  }

  // The responses' second moments, as a triangle.
  void write_moments(float* triangle) {
    const float* mean = mean_.data();
    moments_.scatter(responses_.data(), kSamples, kFilters, kFilters, 1.f / kSamples,
                     centred_.data(), mean_.data(), scatter_.data());
    for (Size i = 0; i < bank_.order; ++i) {
      float* row = triangle + spd::row_offset(bank_.order, i);
      for (Size j = i; j < bank_.order; ++j)
        row[j] = scatter_[i * kFilters + j] + mean[i] * mean[j];
      row[i] += bank_.ridge;
    }
  }

  // Up to two packs of blocks, which the solver takes faster together than apart.
  void embed(const float* channels, Size first, float* features) {
    const Size lanes = packs_.lanes, count = std::min(2 * lanes, bank_.gaussians - first);
    for (Size block = 0; block < count; ++block) {
      respond(first + block, channels);
      write_moments(features + block * entries_);
    }
    const Frames<float> triangles{features, count, 1, entries_, entries_, entries_, 1};
    const int used = count > lanes ? 2 : 1;
    spd::Eigenproblem<float> problems[2];
    for (int m = 0; m < used; ++m) {
      problems[m] = {pair_[m].matrix.data(), pair_[m].values.data(), pair_[m].vectors.data()};
      packs_.gather(triangles, m * lanes, problems[m].matrix);
    }
    packs_.decompose(problems, used);
    for (int m = 0; m < used; ++m) {
      packs_.map({spd::Kind::log, bank_.ridge}, problems[m].values, logs_.data());
      packs_.compose(problems[m].vectors, logs_.data(), problems[m].matrix);
      packs_.store(problems[m].matrix, spd::Form::vector, std::min(lanes, count - m * lanes),
                   features + m * lanes * entries_);
    }
  }

  const FeatureKernels& kernels_ = kernels<FeatureKernels>();
  const spd::MomentKernels<float>& moments_ = kernels<spd::MomentKernels<float>>();
  const Bank& bank_;
  spd::Packs<float> packs_;
  const Size entries_ = spd::triangle_size(bank_.order);
  Buffer<float> responses_{kSamples * kFilters}, centred_{kSamples * kFilters};
  Buffer<float> mean_{kFilters}, scatter_{kFilters * kFilters}, logs_ = packs_.allocate(kFilters);
  Pack pair_[2] = {new_pack(), new_pack()};
};

}  // namespace

Size Bank::features_per_side() const {
  return gaussians * spd::triangle_size(order) + (blocks() - gaussians) * 2 * kFilters;
}

void Bank::check(Size measured) const {
  const Size channels = std::ssize(centres);
  require(0 < channels && channels <= measured && std::ssize(gains) == channels, "channels");
  require(blocks() > 0 && starts.front() == 0 && starts.back() == std::ssize(offsets) &&
              std::ranges::is_sorted(starts),
          "blocks");
  const auto inside = [&](Index at) {
    return -kMargin <= at && at <= (channels - 1) * kPitch + kMargin;
  };
  require(std::ranges::all_of(offsets, inside), "offsets");
  require(weights.size() == offsets.size() * kFilters && std::ssize(floors) == blocks() * kFilters,
          "filters");
  require(0 <= gaussians && gaussians <= blocks() && 2 <= order && order <= kFilters && ridge > 0,
          "Gaussians");
}

void measure(const Figure& figure, const Batch& batch, float* channels, Execution& execution) {
  const Size count = std::ssize(batch.clips), rows = figure.groups().end;
  for_each_step<Measurer>(
      execution, count, 40.0 * rows, figure, [&](Measurer& measurer, Size clip) {
        measurer.load(batch, clip);
        const float* measured = measurer.channels(false);
        for (Size row = 0; row < rows; ++row) {
          std::copy_n(measured + row * kPitch, kSamples, channels + (clip * rows + row) * kSamples);
        }
      });
}

void describe(const Figure& figure, const Bank& bank, const Batch& batch,
              std::span<const float> weights, float* result, Execution& execution) {
  using Parts = std::pair<const Figure&, const Bank&>;
  struct Worker {
    explicit Worker(const Parts& parts)
        : measurer(parts.first), filterer(parts.second), features(parts.second.features()) {}
    Measurer measurer;
    Filterer filterer;
    Buffer<float> features;
  };
  const FeatureKernels& table = kernels<FeatureKernels>();
  const Size count = std::ssize(batch.clips), features = bank.features();
  const Size outputs = std::ssize(weights) / features;
  for_each_step<Worker>(
      execution, count, 12.0 * features, Parts{figure, bank}, [&](Worker& worker, Size clip) {
        float* out = outputs ? worker.features.data() : result + clip * features;
        worker.measurer.load(batch, clip);
        worker.filterer.run(worker.measurer.channels(false), out);
        if (bank.mirrored) worker.filterer.run(worker.measurer.channels(true), out + features / 2);
        if (outputs)
          table.multiply(weights.data(), outputs, features, out, result + clip * outputs);
      });
}

}  // namespace poseseek::classify
