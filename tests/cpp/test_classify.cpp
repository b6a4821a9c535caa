// GestureClassifier's features and SRU-HOS-NET's passes against plain loops.
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>

#include "check.hpp"
#include "core/classify/describer.hpp"
#include "core/sru/network.hpp"

using namespace poseseek;

namespace {

using Values = std::vector<double>;

template <class T>
std::vector<T> noise(Size count, double spread, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal(0, spread);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(normal(random));
  return values;
}

template <class T>
bool close(const T* actual, const Values& expected, double tolerance) {
  return std::equal(expected.begin(), expected.end(), actual,
                    [&](double a, double b) { return std::abs(a - b) <= tolerance; });
}

struct Matrix {
  explicit Matrix(Size order) : n(order), entries(n * n) {}
  double& operator()(Size i, Size j) { return entries[i * n + j]; }
  void add(const Matrix& other, double factor) {
    for (Size at = 0; at < n * n; ++at) entries[at] += factor * other.entries[at];
  }
  void add_square(const Values& vector, double factor) {
    for (Size at = 0; at < n * n; ++at) entries[at] += factor * vector[at / n] * vector[at % n];
  }
  Size n;
  Values entries;
};

// A function of a symmetric matrix, by Jacobi's rotations.
template <class Function>
Matrix spectral(Matrix a, Function function) {
  const Size n = a.n;
  Matrix vectors(n), result(n);
  for (Size i = 0; i < n; ++i) vectors(i, i) = 1;
  for (bool turned = true; std::exchange(turned, false);) {
    for (Size p = 0; p < n; ++p) {
      for (Size q = p + 1; q < n; ++q) {
        if (!(std::abs(a(p, q)) > 1e-13)) continue;
        const double angle = std::atan(2 * a(p, q) / (a(q, q) - a(p, p))) / 2;
        const auto turn = [c = std::cos(angle), s = std::sin(angle)](double& x, double& y) {
          const double old = std::exchange(x, c * x - s * y);
          y = s * old + c * y;
        };
        for (Size k = 0; k < n; ++k) turn(a(p, k), a(q, k)), turn(vectors(p, k), vectors(q, k));
        for (Size k = 0; k < n; ++k) turn(a(k, p), a(k, q));
        turned = true;
      }
    }
  }
  for (Size k = 0; k < n; ++k) {
    result.add_square(Values(&vectors(k, 0), &vectors(k, 0) + n), function(a(k, k)));
  }
  return result;
}

Values log_vector(const Matrix& matrix, double floor) {
  Matrix log = spectral(matrix, [&](double value) { return std::log(std::max(value, floor)); });
  Values vector;
  for (Size i = 0; i < log.n; ++i) {
    for (Size j = i; j < log.n; ++j) vector.push_back(log(i, j) * (i == j ? 1 : std::sqrt(2.0)));
  }
  return vector;
}

namespace gestures {

using namespace classify;

// Enough clips for three threads. The joints: base, top, left, right, a tip, and an unused one.
constexpr Size kClips = 131, kJoints = 6, kUsed = 5;
constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

template <class T>
Clip clip_of(const std::vector<T>& joints, Size dimensions = 3) {
  const Size frames = std::ssize(joints) / (3 * kJoints);
  return {Frames<T>{joints.data(), frames, kJoints, dimensions, 3 * kJoints, 3, 1}, 1, 1,
          frames / 1.5};
}

// From 1 to 131 frames. Some lack a joint throughout, and some have gaps.
Values wandering(Size number) {
  const Values build{0, 0, 0, 0, 2, 0, 1, 2, 0, -1, 2, 0, 2, 1, 1, 0, 3, 0};
  const Size width = 3 * kJoints;
  Values joints = noise<double>((number + 1) * width, 0.05, number);
  for (Size at = 0; at < std::ssize(joints); ++at) {
    joints[at] += at < width ? build[at] : joints[at - width];
  }
  for (Size at = width; number % 3 == 0 && at < std::ssize(joints); at += 25) joints[at] = kMissing;
  for (Size at = 12; number % 4 == 1 && at < std::ssize(joints); at += width) joints[at] = kMissing;
  return joints;
}

Figure small_figure() {
  return {.source_joints = kJoints,
          .joints = {0, 1, 2, 3, 4},
          .mirrors = {0, 1, 3, 2, 4},
          .nearest = {0, 1, 2, 3, 4, 1, 0, 2, 3, 4, 2, 1, 4, 0, 3, 3, 1, 0, 2, 4, 4, 2, 1, 0, 3},
          .bones = {0, 1, 1, 2, 1, 3, 2, 4},
          .pairs = {0, 4, 2, 3, 1, 4},
          .bone_lengths = {1.4f, 0.7f, 0.7f, 1.2f},
          .trunk = {-1, 1, 0, 0, 0},
          .sides = {2, 3},
          .side_weights = {1},
          .rest = noise<float>(3 * kUsed, 1, 0),
          .size = 1,
          .flat = false,
          .turns = true};
}

// The Gaussians fill neither whole packs nor whole pairs of them.
Bank random_bank(Size channels, Size gaussians) {
  Bank bank{};
  bank.gaussians = gaussians, bank.order = 5, bank.ridge = 0.15f, bank.mirrored = true;
  bank.centres = noise<float>(channels, 0.3, 1);
  bank.gains = noise<float>(channels, 1, 2);
  std::mt19937 random(3);
  bank.starts = {0};
  for (Size block = 0; block < gaussians + 3; ++block) {
    for (Size term = 0; term <= block % 7; ++term) {
      bank.offsets.push_back(random() % channels * kPitch + random() % (2 * kMargin + 1) - kMargin);
    }
    bank.starts.push_back(bank.offsets.size());
    bank.floors.insert(bank.floors.end(), kFilters, block < gaussians / 2 ? -1e30f : 0.f);
  }
  bank.offsets.front() = -kMargin;
  bank.offsets.back() = (channels - 1) * kPitch + kMargin;
  bank.weights = noise<float>(bank.offsets.size() * kFilters, 0.3, 4);
  return bank;
}

Values plain_features(const Bank& bank, const float* channels) {
  Values features;
  for (Size block = 0; block < bank.blocks(); ++block) {
    Matrix moments(bank.order);
    Values pooled(2 * kFilters);
    for (Size t = 0; t < kSamples; ++t) {
      Values responses(kFilters);
      for (Size term = bank.starts[block]; term < bank.starts[block + 1]; ++term) {
        const Size row = (bank.offsets[term] + kMargin) / kPitch;
        const Size at = std::clamp<Size>(t + bank.offsets[term] - row * kPitch, 0, kSamples - 1);
        const double value = (channels[row * kSamples + at] - bank.centres[row]) * bank.gains[row];
        for (Size f = 0; f < kFilters; ++f) {
          responses[f] += std::clamp(value, -12.0, 12.0) * bank.weights[term * kFilters + f];
        }
      }
      for (Size f = 0; f < kFilters; ++f) {
        responses[f] = std::max<double>(responses[f], bank.floors[block * kFilters + f]);
        pooled[f] += std::min(8 * responses[f], 1.0) / kSamples;
        pooled[kFilters + f] = std::max(pooled[kFilters + f], responses[f]);
      }
      moments.add_square(responses, 1.0 / kSamples);
    }
    for (Size i = 0; i < bank.order; ++i) moments(i, i) += bank.ridge;
    const Values part = block < bank.gaussians ? log_vector(moments, bank.ridge) : pooled;
    features.insert(features.end(), part.begin(), part.end());
  }
  return features;
}

// Steady motion stays on its line through gaps, and a sample is the mean of its frames.
template <class T>
void test_resampling() {
  constexpr Size frames = 21, length = 7;
  Execution execution(1);
  std::vector<T> joints(frames * kJoints * 3);
  const auto place = [](Size frame, Size column) { return 0.25 * (column + 1) * frame + column; };
  for (Size at = 0; at < std::ssize(joints); ++at) {
    const Size frame = at / (3 * kJoints), column = at % (3 * kJoints);
    const bool hidden = column == 15 || (column % 5 == 0 && frame % 10 > 6);
    joints[at] = static_cast<T>(hidden ? kMissing : 100 + place(frame, column));
  }
  for (const Size dimensions : {2, 3}) {
    for (const double motion : {0.0, 1.0}) {
      const Clip clip = clip_of(joints, dimensions);
      std::vector<float> samples(length * kJoints * 3);
      resample({{&clip, 1}, 0}, kJoints, motion, length, samples.data(), execution);
      for (Size at = 0; at < std::ssize(samples); ++at) {
        const Size middle = 3 * (at / (3 * kJoints)) + 1, column = at % (3 * kJoints);
        const double expected = column % 3 < dimensions ? place(middle, column) - column % 3 : 0;
        CHECK(column >= 15 ? std::isnan(samples[at]) : std::abs(samples[at] - expected) < 1e-3);
      }
    }
  }
}

// Size, place and heading change no channel, and bones are unit vectors between the joints.
void test_channels(const Figure& figure, const Values& joints) {
  Execution execution(1);
  std::vector<float> moved(joints.size());
  for (Size at = 0; at < std::ssize(joints); at += 3) {
    moved[at] = static_cast<float>(3 * joints[at] + 4 * joints[at + 2] + 7);
    moved[at + 1] = static_cast<float>(5 * joints[at + 1] - 2);
    moved[at + 2] = static_cast<float>(3 * joints[at + 2] - 4 * joints[at]);
  }
  const Clip clips[] = {clip_of(joints), clip_of(moved)};
  const Groups groups = figure.groups();
  const Size size = groups.end * kSamples;
  std::vector<float> channels(2 * size);
  measure(figure, {clips, 0}, channels.data(), execution);
  CHECK(close(&channels[size], Values(channels.begin(), channels.begin() + size), 1e-3));
  for (Size t = 0; t < kSamples; ++t) {
    const auto at = [&](Size row) -> double { return channels[row * kSamples + t]; };
    const auto span = [&](const Index* ends, Size axis) {
      return at(groups.pose + 3 * ends[1] + axis) - at(groups.pose + 3 * ends[0] + axis);
    };
    const auto length = [&](const Index* ends) {
      return std::hypot(span(ends, 0), span(ends, 1), span(ends, 2));
    };
    for (Size row = 0; row < 3 * figure.links().bones; ++row) {
      const Index* ends = &figure.bones[row / 3 * 2];
      CHECK(std::abs(at(groups.bone + row) * (length(ends) + 1e-3) - span(ends, row % 3)) < 1e-4);
    }
    for (Size pair = 0; pair < figure.links().pairs; ++pair) {
      CHECK(std::abs(at(groups.distance + pair) - length(&figure.pairs[2 * pair])) < 1e-4);
    }
    CHECK(std::abs(at(groups.duration) - std::log(1.5)) < 1e-6 && at(groups.time) == t);
  }
}

void test_features(const Figure& figure, std::span<const Clip> clips, Size gaussians) {
  Execution one(1), three(3);
  const Size count = std::ssize(clips), rows = figure.groups().end, outputs = 7;
  const Bank bank = random_bank(rows, gaussians);
  bank.check(rows);
  const Size width = bank.features();
  std::vector<float> channels(count * rows * kSamples), features(count * width), again(features);
  measure(figure, {clips, 0}, channels.data(), three);
  describe(figure, bank, {clips, 0}, {}, features.data(), three);
  describe(figure, bank, {clips, 0}, {}, again.data(), one);
  CHECK(features == again);

  const std::vector<float> weights = noise<float>(outputs * width, 0.05, 5);
  for (Size clip = 0; clip < count; clip += 33) {
    const float* own = &features[clip * width];
    CHECK(close(own, plain_features(bank, &channels[clip * rows * kSamples]), 2e-3));
    std::vector<float> scores(outputs);
    describe(figure, bank, {clips.subspan(clip, 1), clip}, weights, scores.data(), one);
    for (Size k = 0; k < outputs; ++k) {
      CHECK(std::abs(scores[k] - std::inner_product(own, own + width, &weights[k * width], 0.0)) <
            1e-3);
    }
  }
}

// A clip's second side is its mirror image's first.
void test_mirror(const Figure& figure, const Values& joints) {
  Execution execution(1);
  Values image = joints;
  for (Size at = 0; at < std::ssize(image); at += 3) image[at] = -image[at];
  for (auto frame = image.begin(); frame != image.end(); frame += 3 * kJoints) {
    std::swap_ranges(frame + 6, frame + 9, frame + 9);
  }
  const Clip clips[] = {clip_of(joints), clip_of(image)};
  const Bank bank = random_bank(figure.groups().end, 1);
  const Size side = bank.features_per_side();
  std::vector<float> sides(4 * side);
  describe(figure, bank, {clips, 0}, {}, sides.data(), execution);
  CHECK(close(&sides[side], Values(&sides[2 * side], &sides[3 * side]), 1e-3));
  CHECK(!close(&sides[0], Values(&sides[side], &sides[2 * side]), 0.1));
}

void test_refusals(Figure figure, std::vector<Clip> clips) {
  Execution execution(3);
  const Values empty, hidden(3 * kJoints, kMissing), huge(3 * kJoints, 1e30);
  std::vector<float> samples(kClips * 101 * kJoints * 3);
  clips[120] = clip_of(empty);
  for (const Values* joints : {&empty, &hidden, &huge}) {
    clips[70] = clip_of(*joints);
    CHECK(refusal<std::invalid_argument>([&] {
            resample({clips, 1000}, kJoints, 0.5, 101, samples.data(), execution);
          }).starts_with("clip 1070 has"));
  }
  Bank bank = random_bank(figure.groups().end, 1);
  ++bank.offsets.back();
  CHECK(refusal<std::invalid_argument>([&] {
          bank.check(figure.groups().end);
        }).ends_with("offsets"));
  figure.bones.back() = kUsed;
  CHECK(refusal<std::invalid_argument>([&] { figure.check(); }).ends_with("bones"));
}

void test() {
  std::vector<Values> joints;
  std::vector<Clip> clips;
  for (Size number = 0; number < kClips; ++number) joints.push_back(wandering(number));
  for (const Values& each : joints) clips.push_back(clip_of(each));
  const Figure figure = small_figure();
  figure.check();
  test_resampling<float>();
  test_resampling<double>();
  for (const Size number : {0, 2, 9, 130}) test_channels(figure, joints[number]);
  test_features(figure, clips, 3);
  test_features(figure, std::span(clips).subspan(9, 5), 53);
  test_mirror(figure, joints[45]);
  test_refusals(figure, clips);
}

}  // namespace gestures

namespace hands {

using namespace sru;

// Enough tracks for three threads, in packs that mix sub-sequences of different lengths.
constexpr Size kTracks = 301, kFrames = 9, kSpans = 3;
constexpr CellShape kShapes[2] = {{4, 3, 0.05}, {10, 4, 0.1}};

Timetable timetable(int order) {
  if (order == 0) return {{{0, 1}, {2, 5}, {6, 9}}, {{1, 4}}, {{4, 7}, {6, 9}}};
  return {{{0, 2}, {0, 5}, {2, 7}, {4, 9}}, {{0, 1}, {0, 4}}, {{4, 9}}};
}

template <class T>
struct Inputs {
  Inputs() {
    const Size n = kShapes[0].n;
    const Values samples = noise<double>(kTracks * kFrames * 2 * n, 1, 6);
    for (auto at = samples.begin(); at != samples.end(); at += 2 * n) {
      Matrix low_rank(n);  // so that eigenvalues are tied at the floor
      for (const auto first : {at, at + n}) low_rank.add_square(Values(first, first + n), 1);
      embeddings.insert(embeddings.end(), low_rank.entries.begin(), low_rank.entries.end());
    }
    for (int order : {0, 1}) {
      const CellShape& shape = kShapes[order];
      weights[order] = noise<T>(kSpans * shape.weights(), 0.1, 8 + order);
      for (Size span = 0; span < kSpans; ++span) {
        T* row = &weights[order][span * shape.weights()];
        const Size used = shape.readout() + std::ssize(timetable(order)[span]);
        for (Size k = 0; k < shape.matrix(); ++k) row[k] = k < used ? row[k] + T(0.5) : 0;
        for (Size i = 0; i < shape.n; ++i) row[shape.matrix() + i * (shape.n + 1)] += 1;
      }
    }
  }
  Batch<T> batch(Size tracks) const {
    return {tracks,
            kFrames,
            embeddings.data(),
            logarithms.data(),
            {weights[0].data(), weights[1].data()}};
  }
  std::vector<T> embeddings, logarithms = noise<T>(kTracks * kFrames * kShapes[1].n, 1, 7),
                             weights[2];
};

template <class T>
Matrix plain_statistic(const Inputs<T>& inputs, int order, Size track, Window window) {
  const Size n = kShapes[order].n, origin = track * kFrames;
  Matrix result(n);
  if (order == 0) {
    std::copy_n(&inputs.embeddings[(origin + window.stop - 1) * n * n], n * n, &result(0, 0));
    return result;
  }
  const double share = 1.0 / static_cast<double>(window.stop - window.first);
  Values mean(n);
  for (Size frame = window.first; frame < window.stop; ++frame) {
    const T* sample = &inputs.logarithms[(origin + frame) * n];
    result.add_square(Values(sample, sample + n), share);
    for (Size i = 0; i < n; ++i) mean[i] += share * sample[i];
  }
  result.add_square(mean, -1);
  return result;
}

template <class T>
Matrix plain_cell(const Inputs<T>& inputs, int order, Size track, Size span) {
  const CellShape& shape = kShapes[order];
  const Size n = shape.n;
  const T *row = &inputs.weights[order][span * shape.weights()], *w = row + shape.matrix();
  const std::vector<Window> windows = timetable(order)[span];
  std::vector<Matrix> past;
  Matrix pooled(n), output(n);
  for (Size t = 0; t < std::ssize(windows); ++t) {
    Matrix sum(n);
    sum.add(plain_statistic(inputs, order, track, windows[t]), row[0]);
    for (Size k = 0; k < t; ++k) sum.add(past[t - 1 - k], row[shape.feedback() + k]);
    past.push_back(spectral(sum, [&](double value) { return std::max(value, shape.floor); }));
    pooled.add(past.back(), row[shape.readout() + t]);
  }
  for (Size out = 0; out < n * n; ++out) {
    for (Size in = 0; in < n * n; ++in) {
      output.entries[out] += w[out / n * n + in / n] * pooled.entries[in] * w[out % n * n + in % n];
    }
  }
  return output;
}

template <class T>
Values plain_item(const Inputs<T>& inputs, const Orders& orders, Size track, Size span) {
  Matrix last = plain_cell(inputs, orders.cells[1] ? 1 : 0, track, span);
  if (!orders.joined()) return log_vector(last, orders.last().floor);
  Values mean = log_vector(plain_cell(inputs, 0, track, span), kShapes[0].floor);
  mean.push_back(1);
  Matrix embedding(last.n + 1);
  for (Size i = 0; i < last.n; ++i) std::copy_n(&last(i, 0), last.n, &embedding(i, 0));
  embedding.add_square(mean, 1);
  return log_vector(embedding, orders.last().floor);
}

// The features, then each order's gradient of a fixed mixture of them.
template <class T>
std::array<std::vector<T>, 3> passes(Network<T>& network, const Inputs<T>& inputs, Size tracks,
                                     const std::vector<T>& mixture, int threads) {
  Execution execution(threads);
  std::vector<T> features(tracks * kSpans * network.width());
  std::vector<T> first(inputs.weights[0].size()), second(inputs.weights[1].size());
  network.forward(inputs.batch(tracks), true, features.data(), execution);
  network.backward(mixture.data(), {first.data(), second.data()}, execution);
  return {features, first, second};
}

template <class T>
void test_network(const Orders& orders, Size tracks) {
  const bool single = sizeof(T) == 4;
  Execution execution(3);
  Inputs<T> inputs;
  Network<T> network(orders, {timetable(0), timetable(1)});
  const Size width = network.width(), few = 2;
  const std::vector<T> mixture = noise<T>(tracks * kSpans * width, 1, 10);
  std::vector<T> features(mixture.size());
  network.forward(inputs.batch(tracks), false, features.data(), execution);
  for (Size item = 0; item < tracks * kSpans; item += item < kSpans ? 1 : 179) {
    const Values expected = plain_item(inputs, orders, item / kSpans, item % kSpans);
    CHECK(close(&features[item * width], expected, single ? 1e-3 : 1e-9));
  }
  const auto recorded = passes(network, inputs, tracks, mixture, 3);
  CHECK(recorded[0] == features && recorded == passes(network, inputs, tracks, mixture, 1));

  // The gradient against a central difference of the plain version, along a random direction.
  const auto results = passes(network, inputs, few, mixture, 1);
  CHECK(std::equal(results[0].begin(), results[0].end(), features.begin()));
  for (int order : {0, 1}) {
    if (!orders.cells[order]) continue;
    Inputs<double> moved;
    Values &weights = moved.weights[order], direction = noise<double>(weights.size(), 1, 11);
    for (Size k = 0; k < std::ssize(weights); ++k) direction[k] *= weights[k] != 0;
    const auto loss_after = [&](double step) {
      for (Size k = 0; k < std::ssize(weights); ++k) weights[k] += step * direction[k];
      double loss = 0;
      for (Size item = 0; item < few * kSpans; ++item) {
        const Values own = plain_item(moved, orders, item / kSpans, item % kSpans);
        loss = std::inner_product(own.begin(), own.end(), &mixture[item * width], loss);
      }
      return loss;
    };
    const double ahead = loss_after(1e-6), expected = (ahead - loss_after(-2e-6)) / 2e-6;
    const double slope =
        std::inner_product(direction.begin(), direction.end(), results[1 + order].begin(), 0.0);
    CHECK(std::abs(slope - expected) < (single ? 1e-2 : 1e-5) * (1 + std::abs(expected)));
  }

  inputs.embeddings[0] = inputs.logarithms[0] = std::numeric_limits<T>::infinity();
  CHECK(refusal<std::domain_error>([&] {
          network.forward(inputs.batch(tracks), true, features.data(), execution);
        }).ends_with("not finite"));
  CHECK(network.recorded() == 0);
}

template <class T>
void test() {
  test_network<T>({{kShapes[0], kShapes[1]}}, kTracks);
  test_network<T>({{kShapes[0], std::nullopt}}, 7);
  test_network<T>({{std::nullopt, kShapes[1]}}, 7);
}

}  // namespace hands
}  // namespace

int main() {
  on_every_isa([] {
    gestures::test();
    hands::test<float>();
    hands::test<double>();
  });
}
