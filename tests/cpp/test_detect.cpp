// A detector that is set by hand to report where a point is high, on a recording and on a stream.
#include <cmath>

#include "check.hpp"
#include "core/detect/detector.hpp"
#include "core/search/motion.hpp"

using namespace poseseek;
using namespace poseseek::detect;

namespace {

constexpr Size kFrames = 3000, kPeriod = 300, kUp = 100, kDown = 160;
constexpr Size kChannels = 21, kInputs = 4, kDelay = 3;

Source raised_point() {
  MotionRecipe recipe{{{0, 0}, {1, 1}}, {{{{0, 1, 1}}}}, {}};
  for (const Quantity quantity : {Quantity::direction, Quantity::velocity}) {
    recipe.measurements.push_back({quantity, 0, 1, 0, 1, {Component::up}});
  }
  const JointLayout layout{2, {3, 1, 1}, 4, {0, 0}};
  return {std::make_shared<MotionDescriptor>(layout, recipe, 30), 3};
}

// Channel 0 is the upward direction, and channel 1 is the same kDelay steps earlier.
std::shared_ptr<Model> high_point_model() {
  const auto only = [](Size size, Size place, float value) {
    std::vector<float> values(size);
    values[place] = value;
    return values;
  };
  const std::vector<float> zeros(kInputs), ones(kInputs, 1), no_bias(kChannels), bias{-5};
  auto model = std::make_shared<Model>();
  model->inputs = std::make_shared<Inputs>(2, std::vector<std::vector<Size>>{{1}}, 1, zeros, ones,
                                           std::vector<std::vector<Size>>{});
  model->delays = {0, kDelay};
  Network network{{only(kInputs * kChannels, 0, 1), no_bias, kInputs, 1}, {}, {}};
  network.layers.emplace_back(only(2 * kChannels * kChannels, kChannels * kChannels + 1, 1),
                              no_bias, kChannels, kDelay);
  for (const Size channel : {0, 1}) {
    network.heads.emplace_back(only(kChannels, channel, 10), bias, kChannels, 1);
  }
  model->networks.push_back(std::move(network));
  const std::vector<float> sketch(kSketchParts * kInputs, 1);
  const Size width = std::ssize(sketch);
  model->classes.push_back({10, 15, 2, {}, padded_rows(sketch, width), padded_rows(sketch, width)});
  model->calibration = {0, 1, 2, 8, 10};
  model->wait = 1;
  model->check();
  return model;
}

void check_found(const std::vector<Detection>& found) {
  CHECK(std::ssize(found) == kFrames / kPeriod);
  for (Size offset = 0; const Detection& each : found) {
    CHECK(std::abs(each.start - offset - kUp) <= 2 && std::abs(each.stop - offset - kDown) <= 2);
    CHECK(each.probability > 0.9f);
    offset += kPeriod;
  }
}

void test_detector() {
  std::vector<float> joints(kFrames * 6);
  for (Size frame = 0; frame < kFrames; ++frame) {
    const bool is_up = frame % kPeriod >= kUp && frame % kPeriod < kDown;
    joints[frame * 6 + (is_up ? 4 : 3)] = frame % 97 == 50 ? std::nanf("") : 1;
  }
  const auto frames = [&](Size first, Size count) {
    return Frames<float>{&joints[first * 6], std::min(count, kFrames - first), 2, 3, 6, 3, 1};
  };
  const auto model = high_point_model();
  const Source source = raised_point();
  Execution execution(1);
  check_found(detect::detect(*model, source, frames(0, kFrames), 0.5f, execution));

  std::vector<float> by_frame(kFrames);
  probabilities(*model, source, frames(0, kFrames), by_frame.data(), execution);
  CHECK(by_frame[0] < 0.01f && by_frame[kUp + 20] > 0.99f && by_frame.back() < 0.01f);

  Stream stream(model, source, 0.5f);
  for (const Size chunk : {1, 7, 1000}) {
    Detections all;
    for (Size first = 0; first < kFrames; first += chunk) {
      stream.push(frames(first, chunk), execution, all);
    }
    Detections last;
    stream.finish(last);
    CHECK(last.ended.empty() && all.begun.size() == all.ended.size());
    check_found(all.ended);
    for (const Detection& each : all.ended) CHECK(each.reported - each.stop < 16);
  }

  model->delays = {0};
  CHECK(refusal([&] { model->check(); }) == "a network must have a head for each delay");
}

}  // namespace

int main() { on_every_isa(test_detector); }
