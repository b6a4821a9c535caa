#include "core/detect/steps.hpp"

#include <utility>

namespace poseseek::detect {
namespace {

// Each frame of a slower camera is repeated, so this limits the work that one frame can cause.
constexpr double kMostStepsPerFrame = 100;

Weights set_means(Size features, const std::vector<std::vector<Size>>& sets) {
  require(features > 0 && !sets.empty(), "a detector needs features, and sets of them");
  std::vector<float> shares(features * sets.size());
  for (std::size_t set = 0; set < sets.size(); ++set) {
    for (const Size feature : sets[set]) {
      require(feature >= 0 && feature < features, "a set names a feature that does not exist");
      shares[feature * sets.size() + set] = 1.0f / static_cast<float>(sets[set].size());
    }
  }
  return {shares, std::vector<float>(sets.size()), features, 1};
}

void sort_among(float* row, const std::vector<Size>& places) {
  for (std::size_t last = places.size(); last > 1; --last) {
    for (std::size_t at = 1; at < last; ++at) {
      const float a = row[places[at - 1]], b = row[places[at]];
      row[places[at - 1]] = std::min(a, b);
      row[places[at]] = std::max(a, b);
    }
  }
}

}  // namespace

void check_frames_per_step(double frames_per_step) {
  require(frames_per_step * kMostStepsPerFrame >= 1 && frames_per_step < 1e9,
          "the frame rate is too far from the one that the detector learnt at");
}

Inputs::Inputs(Size features, const std::vector<std::vector<Size>>& sets, Size moving,
               std::span<const float> centres, std::span<const float> scales,
               std::vector<std::vector<Size>> exchangeable)
    : features_(features),
      sets_(std::ssize(sets)),
      moving_(moving),
      set_means_(set_means(features, sets)),
      exchangeable_(std::move(exchangeable)) {
  require(moving >= 0 && moving <= sets_, "the moving sets must be among the sets");
  require(centres.size() == scales.size() && (centres.empty() || std::ssize(centres) == width()),
          "expected a centre and a scale for each input");
  centres_ = padded_rows(centres, width());
  scales_ = padded_rows(scales, width());
  for (const std::vector<Size>& places : exchangeable_) {
    for (const Size place : places) {
      require(place >= 0 && place < width(), "an exchangeable input does not exist");
    }
  }
}

Stepper::Stepper(const Inputs& inputs, double frames_per_step)
    : kernels_(kernels<Kernels>()),
      inputs_(inputs),
      frames_per_step_(frames_per_step),
      frames_(kTileFrames * inputs.features_ + padded<float>(1)),
      sums_(inputs.features_),
      counts_(inputs.features_),
      rows_(kBatchSteps * inputs.stride()),
      magnitudes_(kBatchSteps * padded<float>(inputs.features_)),
      present_(magnitudes_.size()),
      set_magnitudes_(kBatchSteps * padded<float>(inputs.sets_)),
      set_present_(set_magnitudes_.size()) {
  check_frames_per_step(frames_per_step);
}

Size Stepper::first_frame(Size step) const {
  return static_cast<Size>(static_cast<double>(step) * frames_per_step_ + 1e-6);
}

// A step that is shorter than a frame takes the frame in which it begins.
Size Stepper::stop_frame(Size step) const {
  return std::max(first_frame(step + 1), first_frame(step) + 1);
}

void Stepper::add(const RawTile<float>& tile, const Take& take) {
  const Size features = inputs_.features_;
  kernels<LayoutKernels<float>>().from_tile(tile.values, tile.stride, features, tile.count,
                                            frames_.data());
  const Size origin = frame_, stop = origin + tile.count;
  for (Size begin; (begin = std::max(first_frame(step_), origin)) < stop;) {
    const Size end = stop_frame(step_);
    kernels_.add_rows(&frames_[(begin - origin) * features], features, std::min(end, stop) - begin,
                      sums_.data(), counts_.data());
    if (end > stop) break;
    end_step(end - 1 - origin, take);
  }
  frame_ = stop;
  hand_on(take);
}

void Stepper::finish(Size empty, const Take& take) {
  for (Size left = empty + (first_frame(step_) < frame_); left > 0; --left) end_step(0, take);
  hand_on(take);
}

void Stepper::skip(Size frames) {
  frame_ += frames;
  step_ = std::max(step_, static_cast<Size>(static_cast<double>(frame_) / frames_per_step_) - 2);
  while (stop_frame(step_) <= frame_) ++step_;
}

void Stepper::end_step(Size column, const Take& take) {
  const Size at = ended_ * padded<float>(inputs_.features_);
  kernels_.take_means(sums_.data(), counts_.data(), inputs_.features_,
                      &rows_[ended_ * inputs_.stride()], &magnitudes_[at], &present_[at]);
  columns_[ended_] = column;
  ++step_;
  if (++ended_ == kBatchSteps) hand_on(take);
}

void Stepper::hand_on(const Take& take) {
  if (ended_ == 0) return;
  const Size count = std::exchange(ended_, 0), features = inputs_.features_;
  const Size stride = padded<float>(features), set_stride = padded<float>(inputs_.sets_);
  const Layer means = inputs_.set_means_.layer(Output::plain);
  kernels_.apply(means, present_.data(), stride, count, set_present_.data(), set_stride);
  kernels_.apply(means, magnitudes_.data(), stride, count, set_magnitudes_.data(), set_stride);
  for (Size step = 0; step < count; ++step) {
    float* const row = &rows_[step * inputs_.stride()];
    const float* const present = &set_present_[step * set_stride];
    seen_[step] = std::any_of(present, present + inputs_.sets_, [](float of) { return of > 0; });
    kernels_.summarise(present, &set_magnitudes_[step * set_stride], inputs_.sets_, inputs_.moving_,
                       row + features);
    if (inputs_.centres_.size() == 0) continue;
    kernels_.standardise(row, inputs_.centres_.data(), inputs_.scales_.data(), inputs_.width());
    for (const std::vector<Size>& places : inputs_.exchangeable_) sort_among(row, places);
  }
  take({step_ - count, count, rows_.data(), seen_, columns_});
}

}  // namespace poseseek::detect
