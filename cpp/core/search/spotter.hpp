// Spots gestures in a live stream, with the descriptor and the distances of search.
//
// Each frame's features and distances are those of the whole recording, and events are decided a
// frame at a time, so they do not depend on how the stream is cut into chunks.
#pragma once

#include <optional>

#include "core/search/live_frames.hpp"
#include "core/search/stream.hpp"
#include "core/search/variant.hpp"

namespace poseseek {

// Distances are compared by their square roots. A match's margin is its template's level minus its
// root, and its log-odds are kSpotterSteepness * (margin - doubt). spotter.cpp lists the doubts.
struct Template {
  std::shared_ptr<const Elastic<float>> pattern;
  Size label;               // counted from 0, or kCounterExample
  float threshold;          // the largest distance that is considered
  float level;              // the root at which a match without doubt has even odds
  float least_probability;  // that an event needs
  float usual_frames;       // of a match at the example's own pace
  bool holds = true;        // whether standing still can match it
};

inline constexpr float kSpotterSteepness = 32;

struct Event {
  Size source;  // the template
  Size start, stop;
  float distance, probability;
  Size decided;                   // the frames that had arrived when it became certain
  std::span<const double> poses;  // (stop - start, joints, dimensions), valid during the report
};

class Spotter {
 public:
  using Report = std::function<void(const Event&)>;

  // An event is reported once `patience` frames have brought no better one that overlaps it,
  // and none is under way.
  Spotter(std::shared_ptr<const Descriptor> descriptor, std::vector<Template> templates,
          Size patience);

  // Throws std::overflow_error, and takes none of the frames, if a coordinate is infinite.
  void push(const Joints& frames, Execution& execution, const Report& report);
  // Ends the stream: reports what is still open, and starts again from frame 0.
  void finish(const Report& report);

 private:
  struct Candidate {
    Size source, start, stop;
    float distance, margin;
  };
  // The best window of one label, or of the counter-examples, that ends at some frame.
  struct Window {
    Size start;
    float margin;
  };

  void scan(const RawTile<float>& raw, const Report& report);
  void decide(Size frame, Size column, const Report& report);
  bool better_under_way(Size frame) const;
  std::span<Window> windows_ending_at(Size frame);
  float probability(Size frame);
  void settle(Size frame, Size decided, const Report& report);
  void restart();

  std::shared_ptr<const Descriptor> descriptor_;
  std::vector<Template> templates_;
  Size patience_, history_;
  LiveFrames frames_;
  std::vector<ElasticStream> streams_;

  Size last_stop_;
  std::optional<Candidate> pending_;  // the best match so far that has not been reported
  // A ratio is a distance divided by its template's threshold. For each label: its least ratio at
  // this frame, and the highest that this has been since the label was last the pending event's.
  std::vector<float> ratios_, peaks_;
  // A ring over the last `history_` frames. Each has a Window for the counter-examples, whose
  // level counts as 0, and then one for each label.
  std::vector<Window> windows_;
};

}  // namespace poseseek
