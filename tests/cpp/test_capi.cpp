// The C interface on small models that are described by hand: its answers, its errors, that pushing
// does not allocate, and that no change to a file does harm. Run it under the sanitizers.
#include <cmath>
#include <cstring>
#include <limits>
#include <new>
#include <numeric>
#include <random>

#include "check.hpp"
#include "core/detect/model.hpp"
#include "core/prepared/file.hpp"
#include "core/prepared/motion.hpp"
#include "kernels/classify/tables.hpp"
#include "poseseek.h"

#ifdef _WIN32
#include <malloc.h>
#endif

namespace {

std::size_t allocations = 0;

// Blocks have their exact size, so that the address sanitizer knows their bounds. A file that asks
// for a huge one gets an error, as on a small machine.
[[gnu::noinline]] void* allocate(std::size_t size) {
  ++allocations;
  void* block = nullptr;
  if (size > 1 << 22) throw std::bad_alloc();
#ifdef _WIN32
  block = _aligned_malloc(size + 1, 64);
#else
  if (posix_memalign(&block, 64, size) != 0) block = nullptr;
#endif
  return block ? block : throw std::bad_alloc();
}

[[gnu::noinline]] void release(void* block) {
#ifdef _WIN32
  _aligned_free(block);
#else
  std::free(block);
#endif
}

}  // namespace

void* operator new(std::size_t size) { return allocate(size); }
void* operator new(std::size_t size, std::align_val_t) { return allocate(size); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t) noexcept { release(block); }
void operator delete(void* block, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { release(block); }

using namespace poseseek;
using prepared::Description;

namespace {

using Floats = std::vector<float>;
using Integers = std::vector<Size>;
using Parts = std::vector<Description>;

// The second of three joints swings up and back once in each period.
constexpr Size kJoints = 3, kValues = 3 * kJoints, kPeriod = 100, kUp = 30, kDown = 60;
constexpr Size kFrames = 30 * kPeriod;

const Floats& swings() {
  static const Floats joints = [] {
    Floats values;
    for (Size frame = 0; frame < kFrames; ++frame) {
      const float phase = static_cast<float>(frame % kPeriod - kUp) / (kDown - kUp);
      const float angle = 0 < phase && phase < 1 ? 1.5f * std::sin(3.1416f * phase) : 0;
      const float x = frame % 97 == 50 ? NAN : 5 + std::cos(angle), y = 5 + std::sin(angle);
      const float third = frame % 89 == 10 ? 0 : 4;
      values.insert(values.end(), {5, 5, 5, x, y, 5, third, third, third});
    }
    return values;
  }();
  return joints;
}

const float* frame_at(Size frame) { return &swings()[frame * kValues]; }

Description header(const char* kind, Size labels) {
  return Description()
      .set("kind", kind)
      .set("joints", Parts(kJoints, Description().set("name", "joint")))
      .set("labels", Parts(labels, Description().set("name", "swing")))
      .set_integer("dimensions", 3)
      .set_number("fps", 30)
      .set_integer("up_axis", 1)
      .set_integer("up_sign", 1)
      .set_number("memory", 3);
}

MotionDescriptor descriptor() {
  MotionRecipe recipe{{{0, 0}, {1, 1}, {0, 2}}, {{{{0, 1, 1}}, 0, 2}}, {}};
  for (const Quantity quantity : {Quantity::direction, Quantity::velocity}) {
    recipe.measurements.push_back({quantity, 0, 1, 0, 1, {Component::up}});
  }
  return {{kJoints, {3, 1, 1}, 4, {0, 0, 0}}, recipe, 30};
}

// A spotter or a query. Each reads what it needs.
Description by_example(const char* kind) {
  constexpr Size kRows = kDown - kUp;
  const MotionDescriptor moving = descriptor();
  const std::span<const float> poses(frame_at(kUp), kRows * kValues);
  Floats features(2 * kRows), bridge_costs(kRows);
  Execution execution(1);
  moving.describe(packed_frames(poses, kJoints, 3), 0, kRows, features.data(), bridge_costs.data(),
                  execution);
  const std::vector<double> ones(2, 1);
  const auto pattern =
      motion_pattern(moving, packed_frames<float>(features, 2, 1), ones, ones, 30, 15, 60);
  const Description variant = Description()
                                  .set_part("pattern", prepared::description_of(*pattern))
                                  .set("poses", Floats(poses.begin(), poses.end()))
                                  .set("compared_joints", Integers{0, 1})
                                  .set_number("seconds", kRows / 30.0)
                                  .set_integer("mirrored", 0)
                                  .set_integer("label", 0)
                                  .set_number("threshold", 0.05)
                                  .set_number("level", 0.3)
                                  .set_number("least_probability", 0.5)
                                  .set_integer("holds", 0)
                                  .set_number("steepness", 40)
                                  .set_number("ordinary", 0.5)
                                  .set("shift", Floats(15, 0.01f));
  // As a counter-example, the example itself is never nearer, and so overrules nothing.
  const Description examples = Description()
                                   .set_part("descriptor", prepared::description_of(moving))
                                   .set("variants", Parts{variant});
  return header(kind, 1)
      .set_part("descriptor", prepared::description_of(moving))
      .set("variants", Parts{variant})
      .set_integer("patience", 9)
      .set_part("counter_examples", examples)
      .set_number("max_distance", INFINITY)
      .set_number("least_probability", 0.5);
}

// Only its first weight is not 0.
Description layer(Size taps, Size inputs, Size outputs, float weight, float bias) {
  Floats weights(taps * inputs * outputs);
  weights[0] = weight;
  return Description()
      .set("weights", weights)
      .set("biases", Floats(outputs, bias))
      .set_integer("inputs", inputs)
      .set_integer("dilation", 1);
}

// It reports where the second joint is high.
Description detector() {
  constexpr Size kInputs = 4, kChannels = 3;
  const Description inputs =
      Description()
          .set_integer("features", 2)
          .set_part("sets", Description().set("members", Integers{1}))
          .set_integer("moving", 1)
          .set("centres", Floats(kInputs))
          .set("scales", Floats(kInputs, 1))
          .set_part("exchangeable", Description().set("members", Integers{2, 3}));
  const Description network = Description()
                                  .set_part("entry", layer(1, kInputs, kChannels, 1, 0))
                                  .set_part("layers", layer(2, kChannels, kChannels, 0, 0))
                                  .set("heads", Parts(2, layer(1, kChannels, 1, 20, -8)));
  const Floats sketch(detect::kSketchParts * kInputs, 1);
  const Description swing = Description()
                                .set_number("short_length", 5)
                                .set_number("whole_length", 6)
                                .set_integer("longest_gap", 2)
                                .set("rivals", Integers{})
                                .set("sketches", sketch)
                                .set("weights", sketch);
  const Description calibration = Description()
                                      .set_number("bias", 0)
                                      .set_number("odds_weight", 1)
                                      .set_number("shortfall_weight", 2)
                                      .set_number("distance_weight", 8)
                                      .set_number("usual_distance", 100);
  const Description learnt = Description()
                                 .set_part("inputs", inputs)
                                 .set("delays", Integers{0, 1})
                                 .set_part("networks", network)
                                 .set_part("classes", swing)
                                 .set_part("calibration", calibration)
                                 .set_integer("wait", 1);
  return header("detector", 1)
      .set_part("learnt", learnt)
      .set("places", Integers{0, 1, kNoPlace})
      .set_part("descriptor", prepared::description_of(descriptor()))
      .set_number("frames_per_step", 3)
      .set_number("least_probability", 0.5);
}

// Its intercepts decide for the second class.
Description classifier() {
  using classify::kFilters;
  constexpr Size kFeatures = 2 * (6 + 2 * kFilters);
  Description part = Description()
                         .set("places", Integers{0, 1, 2})
                         .set("joints", Integers{0, 1, 2})
                         .set("mirrors", Integers{0, 2, 1})
                         .set("nearest", Integers{0, 1, 2, 1, 0, 2, 2, 0, 1})
                         .set("bones", Integers{0, 1, 0, 2})
                         .set("pairs", Integers{1, 2})
                         .set("bone_lengths", Floats{1, 1})
                         .set("trunk", Floats{-1, 1, 0})
                         .set("sides", Integers{1, 2})
                         .set("side_weights", Floats{1})
                         .set("rest", Floats(kValues, 1))
                         .set_number("size", 1)
                         .set_integer("flat", 0)
                         .set_integer("turns", 1);
  part.set("centres", Floats(9))
      .set("gains", Floats(9, 1))
      .set("starts", Integers{0, 1, 2})
      .set("offsets", Integers{0, classify::kPitch})
      .set("filters", Floats(2 * kFilters, 0.5f))
      .set("floors", Floats(2 * kFilters))
      .set_integer("gaussians", 1)
      .set_integer("order", 3)
      .set_number("ridge", 0.15)
      .set_integer("mirrored", 1)
      .set("weights", Floats(2 * kFeatures, 0.01f))
      .set("intercepts", Floats{0, 1});
  const Description fitted = Description()
                                 .set("parts", Parts(2, part))
                                 .set("shares", Floats{0.5f, 0.5f})
                                 .set("landmarks", Floats(6))
                                 .set("corrections", Floats(6))
                                 .set("scarce", Integers{0, 1})
                                 .set_number("gamma", 1)
                                 .set_number("sharpness", 2);
  // Its first joint and the others stand for two individuals, who keep their places.
  std::vector<Size> numbers(kJoints, 1), places(kJoints);
  numbers[0] = 0;
  std::iota(places.begin(), places.end(), 0);
  const auto orders = Description().set("numbers", numbers).set("places", places);
  return header("classifier", 2).set_part("fitted", fitted).set_part("orders", orders);
}

using Model = std::unique_ptr<poseseek_model, decltype(&poseseek_model_free)>;

// Null if the file is refused.
Model loaded(const std::string& file) {
  poseseek_model* model;
  const poseseek_status status = poseseek_load_bytes(file.data(), file.size(), &model);
  CHECK(model ? status == POSESEEK_OK
              : status == POSESEEK_BAD_FILE || status == POSESEEK_OUT_OF_MEMORY);
  return {model, poseseek_model_free};
}

bool error_says(const char* words) { return std::strstr(poseseek_last_error(), words); }

// The timed stream has a slower clock that jitters, and a short and a long pause.
void test_stream(const Description& description, bool is_timed) {
  poseseek_stream* stream;
  CHECK(poseseek_stream_new(loaded(prepared::encode(description)).get(), &stream) == POSESEEK_OK);
  for (int turn = 0; turn < 2; ++turn) {
    poseseek_events events;
    Size found = 0;
    const std::size_t before = allocations;
    for (Size frame = 0; frame < kFrames; ++frame) {
      const double time =
          7 + (frame + 0.1 * (frame % 3)) / 21 + 2 * (frame >= 1000) + 1e6 * (frame >= 2000);
      CHECK(poseseek_push(stream, frame_at(frame), 1, is_timed ? &time : nullptr, &events) ==
            POSESEEK_OK);
      found += events.ended_count;
      if (events.ended_count == 0) continue;
      const double ago = (is_timed ? time : frame / 30.0) - events.ended[0].stop_time;
      CHECK(0 < ago && ago < 1.5 && events.ended[0].probability > 0.5);
    }
    CHECK(allocations == before && before > 0);
    CHECK(poseseek_flush(stream, &events) == POSESEEK_OK && events.ended_count == 0);
    CHECK(found == kFrames / kPeriod);
  }
  poseseek_stream_free(stream);
}

void test_answers() {
  for (const bool is_timed : {false, true}) {
    test_stream(by_example("spotter"), is_timed);
    test_stream(detector(), is_timed);
  }
  Floats found(kPeriod);
  Model model = loaded(prepared::encode(detector()));
  CHECK(poseseek_frame_probabilities(model.get(), frame_at(0), kPeriod, found.data()) ==
        POSESEEK_OK);
  CHECK(found[10] < 0.01f && found[42] > 0.99f);

  model = loaded(prepared::encode(classifier()));
  CHECK(poseseek_classify(model.get(), frame_at(0), kPeriod, 30, found.data()) == POSESEEK_OK);
  CHECK(std::abs(found[1] - 1 / (1 + std::exp(-2.0f))) < 1e-4f);

  model = loaded(prepared::encode(by_example("query")));
  poseseek_event matches[40];
  std::size_t count;
  CHECK(poseseek_search(model.get(), frame_at(0), kFrames, matches, 40, &count) == POSESEEK_OK);
  CHECK(count == kFrames / kPeriod && matches[0].start % kPeriod == kUp && matches[0].speed == 1);
  CHECK(matches[0].probability > 0.99 && matches[count - 1].probability >= 0.5);
}

void test_errors() {
  const Model model = loaded(prepared::encode(by_example("spotter")));
  poseseek_stream* stream;
  poseseek_events events;
  poseseek_model* none;
  float probability;
  CHECK(poseseek_load("no such file", &none) == POSESEEK_CANNOT_READ && !none);
  CHECK(error_says("No such file or directory"));
  CHECK(poseseek_stream_new(nullptr, &stream) == POSESEEK_BAD_ARGUMENT && error_says("NULL"));
  CHECK(poseseek_classify(model.get(), frame_at(0), 9, 30, &probability) == POSESEEK_WRONG_KIND);
  CHECK(error_says("this needs a classifier, and the model is a spotter"));
  CHECK(poseseek_stream_new(model.get(), &stream) == POSESEEK_OK);
  const double times[] = {2, 1};
  const Floats infinite(kValues, INFINITY);
  CHECK(poseseek_push(stream, nullptr, 0, nullptr, &events) == POSESEEK_OK);
  CHECK(poseseek_push(stream, nullptr, 1, times, &events) == POSESEEK_BAD_ARGUMENT);
  CHECK(poseseek_push(stream, frame_at(0), SIZE_MAX, times, &events) == POSESEEK_BAD_ARGUMENT);
  CHECK(poseseek_push(stream, frame_at(0), 2, times, &events) && error_says("backwards"));
  CHECK(poseseek_push(stream, infinite.data(), 1, times, &events) && error_says("infinite"));
  CHECK(poseseek_push(stream, frame_at(0), 1, &times[1], &events) == POSESEEK_OK);
  CHECK(poseseek_push(stream, frame_at(0), 1, nullptr, &events) && error_says("every frame"));
  poseseek_stream_free(stream);
}

// Whatever loads must be safe to use. Returns whether it did.
bool exercise(const std::string& file) {
  constexpr Size kUsed = 80;
  const Model model = loaded(file);
  if (!model) return false;
  const poseseek_info& info = *poseseek_model_info(model.get());
  const auto is_fine = [](poseseek_status status) { return status != POSESEEK_FAILED; };
  Floats answers(kUsed * info.labels);
  CHECK(is_fine(poseseek_frame_probabilities(model.get(), frame_at(0), kUsed, answers.data())));
  CHECK(is_fine(poseseek_classify(model.get(), frame_at(0), kUsed, 30, answers.data())));
  poseseek_event matches[3];
  std::size_t count;
  CHECK(is_fine(poseseek_search(model.get(), frame_at(0), kUsed, matches, 3, &count)));
  for (std::size_t at = 0; at < count; ++at) CHECK(matches[at].label < info.labels);
  poseseek_stream* stream;
  CHECK(is_fine(poseseek_stream_new(model.get(), &stream)));
  if (!stream) return true;
  std::vector<double> times;
  for (Size at = 0; at < kUsed; ++at) times.push_back((at + 200 * (at > 75)) / info.fps);
  poseseek_events events;
  CHECK(is_fine(poseseek_push(stream, frame_at(0), kUsed, times.data(), &events)));
  for (std::size_t at = 0; at < events.ended_count; ++at)
    CHECK(events.ended[at].label < info.labels);
  CHECK(is_fine(poseseek_flush(stream, &events)));
  poseseek_stream_free(stream);
  return true;
}

void list_values(Description& description, std::vector<prepared::Value*>& values) {
  for (auto& [name, value] : description.values) {
    values.push_back(&value);
    if (auto* parts = std::get_if<Parts>(&value)) {
      for (Description& each : *parts) list_values(each, values);
    }
  }
}

// Changes one value's type, its length or one of its numbers.
void mutate(Description& description, std::mt19937& random) {
  const auto pick = [&](const auto& among) -> auto& { return among[random() % std::size(among)]; };
  constexpr Size kIntegers[] = {-2, -1, 0, 1, 2, 3, 5, 33, 1000, 1 << 24, INT32_MAX, INT64_MIN};
  constexpr float kNumbers[] = {0, -1, 0.01f, 1, 77, 1e5f, 1e-30f, 1e29f, -3e38f, INFINITY, NAN};
  std::vector<prepared::Value*> values;
  list_values(description, values);
  prepared::Value& value = *pick(values);
  const unsigned how = random() % 12;
  if (how == 0) {
    value = prepared::Value(*pick(values));
    return;
  }
  std::visit(
      [&]<class Items>(Items& items) {
        if (how == 1 || items.empty()) return items.resize(items.empty());
        if (how == 2) return items.pop_back();
        if (how == 3) return items.push_back(items[0]);
        auto& item = items[random() % items.size()];
        if constexpr (std::is_same_v<Items, Integers>) item = pick(kIntegers);
        if constexpr (std::is_floating_point_v<typename Items::value_type>) item = pick(kNumbers);
      },
      value);
}

void fuzz(const Description& sound, int rounds) {
  std::mt19937 random(1);
  const std::string file = prepared::encode(sound);
  CHECK(exercise(file) && !loaded(file + '\0'));
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string damaged = file;
    damaged[random() % file.size()] ^= static_cast<char>(1 + random() % 255);
    CHECK(!loaded(damaged) && !loaded(file.substr(0, round < 20 ? round : random() % file.size())));
    // With a checksum that fits, the damage reaches the reader.
    damaged.resize(round % 8 ? file.size() - 4 : random() % file.size());
    const std::uint32_t sum = prepared::checksum(damaged);
    exercise(damaged.append(reinterpret_cast<const char*>(&sum), sizeof sum));

    Description changed = sound;
    for (int count = round % 3; count >= 0; --count) mutate(changed, random);
    accepted += exercise(prepared::encode(changed));
  }
  CHECK(accepted > rounds / 20 && accepted < rounds);
}

}  // namespace

// The argument is the number of the fuzz test's rounds.
int main(int argc, char** argv) {
  on_every_isa(test_answers);
  test_errors();
  Description deep;
  for (int depth = 0; depth < 20; ++depth) deep = Description().set_part("inner", deep);
  CHECK(!loaded(prepared::encode(deep)) && error_says("nested"));
  for (const Description& each :
       {by_example("spotter"), by_example("query"), detector(), classifier()}) {
    fuzz(each, argc > 1 ? std::atoi(argv[1]) : 2000);
  }
  std::puts("fuzzing passed");
}
