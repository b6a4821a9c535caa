// A model that was prepared in Python for one setup, and needs nothing more to run.
//
// Python's streams and the C library both run these. A model does not change, so any number of
// threads and streams may share it.
#pragma once

#include <cmath>
#include <stdexcept>

#include "core/prepared/description.hpp"
#include "core/search/live_input.hpp"

namespace poseseek::prepared {

enum class Kind { spotter, detector, classifier, query };

// The frames that a model reads, and what it calls its answers.
struct Header {
  Kind kind;
  std::vector<std::string> joint_names, labels;
  Size dimensions;
  UpAxis up;
  double fps;

  Size joints() const { return std::ssize(joint_names); }
};

// As Python's Event, Detection and Match. What a kind of model does not give stays as it is here.
struct Event {
  Size label, start, stop, reported;
  double probability;
  float distance = NAN;
  double start_time = 0, stop_time = 0, speed = NAN, coverage = NAN;
  bool is_mirrored = false;
};

// Follows one person. Pushing allocates only for a chunk that is larger, or holds more events, than
// there is room for.
class Stream {
 public:
  virtual ~Stream() = default;

  // `times` is null, or has one for each frame. Throws as LiveInput::push does.
  void push(const Joints& frames, const double* times, Execution& execution);
  // Reports what is still undecided, and starts again from frame 0.
  void flush();

  // During the last push or flush.
  const std::vector<Event>& ended() const { return ended_; }
  const std::vector<Event>& begun() const { return begun_; }
  const std::vector<Event>& ongoing();

  // The most events of one list that are sure to fit without an allocation.
  Size room() const { return room_; }

 protected:
  Stream(const Header& header, const LiveRules& rules);

  // Takes frames at the model's rate, after leaping over `skipped` empty ones.
  virtual void take(Size skipped, const Joints& frames, Execution& execution) = 0;
  virtual void finish() = 0;
  virtual void list_ongoing(std::vector<Event>&) {}

  std::vector<Event> ended_, begun_;

 private:
  void set_times(std::vector<Event>& events) const;

  LiveInput input_;
  double fps_;
  Size room_;
  std::vector<Event> ongoing_;
};

// A model of another kind was asked.
struct WrongKind : std::logic_error {
  using logic_error::logic_error;
};

// Each kind overrides what it can do, and the rest throws WrongKind. Whole arrays of joints have
// NaN for what is missing.
class Model {
 public:
  virtual ~Model() = default;

  const Header& header() const { return header_; }

  // The model must outlive the stream.
  virtual std::unique_ptr<Stream> stream() const;
  // Fills (frames, labels).
  virtual void frame_probabilities(const Joints& joints, float* target, Execution& execution) const;
  // Fills (labels).
  virtual void classify(const Joints& clip, double fps, float* target, Execution& execution) const;
  // The best matches that share no frame, best first. Their labels number the examples.
  virtual std::vector<Event> search(const Joints& joints, Size most, Execution& execution) const;

 protected:
  explicit Model(const Description& description);

 private:
  Header header_;
};

// These throw std::invalid_argument unless the description is sound.
std::unique_ptr<Model> model_from(const Description& description);
std::unique_ptr<Model> spotter_from(const Description& description);
std::unique_ptr<Model> detector_from(const Description& description);
std::unique_ptr<Model> classifier_from(const Description& description);
std::unique_ptr<Model> query_from(const Description& description);

UpAxis up_axis_from(const Description& description, Size dimensions);
// For the model's frames, whose joints a stream reads at `places` (as in LiveRules).
LiveRules live_rules_from(const Description& description, const Header& header,
                          std::vector<Size> places);

}  // namespace poseseek::prepared
