// Runs a model over a recording or a stream: features, steps, probabilities and events.
#pragma once

#include <optional>

#include "core/detect/events.hpp"
#include "core/search/live_frames.hpp"

namespace poseseek::detect {

// A descriptor for one setup, and how many of that setup's frames make one of the model's steps.
struct Source {
  std::shared_ptr<const Descriptor> descriptor;
  double frames_per_step;
};

// Throws std::invalid_argument unless the source gives what the inputs need.
void check_source(const Inputs& inputs, const Source& source);

struct Detection {
  Size label, start, stop;  // in frames
  float probability;
  Evidence evidence;
  Size reported;  // the frames that had arrived by then
};

struct Detections {
  std::vector<Detection> ended, begun;
};

// One pass over the frames of a recording or a stream.
class Pass {
 public:
  // `live` reports sure events without waiting for the later heads. If `settled` is given, each
  // step's final probabilities are appended to it, and no events are looked for.
  Pass(const Model& model, const Source& source, double least_probability, bool live,
       std::vector<float>* settled = nullptr);

  // `frames` tells when the tile's columns arrived; it is null for a recording.
  void add(const RawTile<float>& tile, const LiveFrames* frames, Detections& found);
  void finish(Detections& found);
  void skip(Size frames);
  void list_ongoing(std::vector<Detection>& found) const;

 private:
  void take(const Steps& steps, const LiveFrames* frames, Detections& found);
  Detection detection_of(const Event& event, Size reported) const;

  const Kernels& kernels_;
  const Model& model_;
  double frames_per_step_;
  bool live_;
  std::vector<float>* settled_;
  Stepper stepper_;
  std::vector<NetworkState> networks_;
  Buffer<float> answers_;  // (heads, steps, classes), in padded rows
  Timeline timeline_;
  EventFinder finder_;
  std::vector<Event> ended_, begun_;
  // For the latest steps, whether nobody had been seen for a while. Indexed like a ring.
  std::vector<bool> is_deserted_;
  std::optional<Size> last_seen_;
  Size skipped_ = 0, arrived_ = 0;
};

// (steps, inputs) of a recording, as a network reads them.
std::vector<float> inputs_of(const Inputs& inputs, const Source& source, const Joints& joints,
                             Execution& execution);
// Fills (frames, classes).
void probabilities(const Model& model, const Source& source, const Joints& joints, float* target,
                   Execution& execution);
std::vector<Detection> detect(const Model& model, const Source& source, const Joints& joints,
                              double least_probability, Execution& execution);

// Events do not depend on how the frames are cut into chunks.
class Stream {
 public:
  Stream(std::shared_ptr<const Model> model, Source source, double least_probability);

  // Throws std::overflow_error, and takes none of the frames, if a coordinate is infinite.
  // Like `finish` and `list_ongoing`, it appends to `found`.
  void push(const Joints& frames, Execution& execution, Detections& found);
  // Leaps over empty frames. Empty frames for the model's whole memory must come before and after.
  void skip(Size frames) { pass_->skip(frames); }
  // Reports what is still open, and starts again from frame 0.
  void finish(Detections& found);
  void list_ongoing(std::vector<Detection>& found) const { pass_->list_ongoing(found); }

 private:
  std::shared_ptr<const Model> model_;
  Source source_;
  double least_probability_;
  LiveFrames frames_;
  std::optional<Pass> pass_;
};

}  // namespace poseseek::detect
