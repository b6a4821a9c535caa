#include "core/prepared/model.hpp"

namespace poseseek::prepared {
namespace {

// By Kind.
constexpr std::string_view kKindNames[] = {"spotter", "detector", "classifier", "query"};
constexpr double kLongestMemoryInFrames = 1e9;

Kind kind_of(const Description& description) {
  const auto found = std::ranges::find(kKindNames, description.text("kind"));
  expect(found != std::end(kKindNames), "its kind", "is unknown");
  return Kind(found - kKindNames);
}

std::vector<std::string> names_in(const Description& description, const char* list) {
  std::vector<std::string> names;
  for (const Description& each : description.parts(list)) names.push_back(each.text("name"));
  expect(!names.empty(), list, "must not be empty");
  return names;
}

WrongKind wrong_kind(const Header& header, const std::string& needed) {
  return WrongKind("this needs " + needed + ", and the model is a " +
                   std::string(kKindNames[static_cast<int>(header.kind)]));
}

}  // namespace

Stream::Stream(const Header& header, const LiveRules& rules)
    : input_(rules), fps_(header.fps), room_(2 * std::ssize(header.labels) + 32) {
  for (std::vector<Event>* events : {&ended_, &begun_, &ongoing_}) events->reserve(room_);
}

void Stream::push(const Joints& frames, const double* times, Execution& execution) {
  ended_.clear();
  begun_.clear();
  const auto hand_on = [&](Size skipped, const Joints& paced) { take(skipped, paced, execution); };
  input_.push(frames, times, execution, std::ref(hand_on));
  set_times(ended_);
  set_times(begun_);
}

void Stream::flush() {
  ended_.clear();
  begun_.clear();
  finish();
  set_times(ended_);
  set_times(begun_);
  input_.restart();
}

const std::vector<Event>& Stream::ongoing() {
  ongoing_.clear();
  list_ongoing(ongoing_);
  set_times(ongoing_);
  return ongoing_;
}

void Stream::set_times(std::vector<Event>& events) const {
  for (Event& each : events) {
    each.start_time = input_.first_time() + static_cast<double>(each.start) / fps_;
    each.stop_time = input_.first_time() + static_cast<double>(each.stop) / fps_;
  }
}

Model::Model(const Description& description) {
  const Size dimensions = description.integer("dimensions", 2, 3);
  header_ = {kind_of(description),
             names_in(description, "joints"),
             names_in(description, "labels"),
             dimensions,
             up_axis_from(description, dimensions),
             description.number("fps", 1e-30)};
}

std::unique_ptr<Stream> Model::stream() const {
  throw wrong_kind(header_, "a spotter or a detector");
}

void Model::frame_probabilities(const Joints&, float*, Execution&) const {
  throw wrong_kind(header_, "a detector");
}

void Model::classify(const Joints&, double, float*, Execution&) const {
  throw wrong_kind(header_, "a classifier");
}

std::vector<Event> Model::search(const Joints&, Size, Execution&) const {
  throw wrong_kind(header_, "a query");
}

std::unique_ptr<Model> model_from(const Description& description) {
  constexpr std::array kMakers{spotter_from, detector_from, classifier_from, query_from};
  return kMakers[static_cast<int>(kind_of(description))](description);
}

UpAxis up_axis_from(const Description& description, Size dimensions) {
  const Size sign = description.integer("up_sign", -1, 1);
  expect(sign != 0, "up_sign", "is out of range");
  return {dimensions, description.integer("up_axis", 0, dimensions - 1), static_cast<int>(sign)};
}

LiveRules live_rules_from(const Description& description, const Header& header,
                          std::vector<Size> places) {
  const double memory = description.number("memory", 0, kLongestMemoryInFrames / header.fps);
  return {header.joints(), header.dimensions, header.fps, memory, std::move(places)};
}

}  // namespace poseseek::prepared
