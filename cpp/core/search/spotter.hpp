// Spots gestures in a live stream, with the descriptor and the distances of search.
//
// Each frame's features and distances are those of the whole recording, and events are decided a
// frame at a time, so they do not depend on how the stream is cut into chunks.
#pragma once

#include <optional>

#include "core/search/live_frames.hpp"
#include "core/search/stream.hpp"

namespace poseseek {

struct Template {
  std::shared_ptr<const Elastic<float>> pattern;
  Size label;  // counted from 0
  float threshold;
  bool holds = true;  // whether standing still can match it
};

struct Event {
  Size source;  // the template
  Size start, stop;
  float distance;
  Size decided;              // the frames that had arrived when it became certain
  std::vector<float> poses;  // (stop - start, joints, dimensions)
};

class Spotter {
 public:
  // An event is reported once `patience` frames have brought no better one that overlaps it,
  // and none is under way.
  Spotter(std::shared_ptr<const Descriptor> descriptor, std::vector<Template> templates,
          Size patience);

  // Throws std::overflow_error, and takes none of the frames, if a coordinate is infinite.
  std::vector<Event> push(const Joints& frames, Execution& execution);
  // Ends the stream: reports what is still open, and starts again from frame 0.
  std::vector<Event> finish();

 private:
  struct Candidate {
    Size source, start, stop;
    float distance, ratio;  // to its threshold
  };

  void scan(const RawTile<float>& raw, std::vector<Event>& events);
  void decide(Size frame, Size column, std::vector<Event>& events);
  bool better_under_way(Size frame) const;
  void report(Size decided, std::vector<Event>& events);
  void restart();

  std::shared_ptr<const Descriptor> descriptor_;
  std::vector<Template> templates_;
  Size patience_;
  LiveFrames frames_;
  std::vector<ElasticStream> streams_;

  Size last_stop_;
  std::optional<Candidate> pending_;  // the best match so far that has not been reported
  // A ratio is a distance divided by its template's threshold. For each label: its least ratio at
  // this frame, and the highest that this has been since the label was last the pending event's.
  std::vector<float> ratios_, peaks_;
};

}  // namespace poseseek
