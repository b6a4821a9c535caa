#include "core/detect/detector.hpp"

#include <cmath>

namespace poseseek::detect {
namespace {

// A tracker may lose everybody for this many steps of a behaviour. After that, and before anybody
// is seen, probabilities are scaled to below the lowest level of an event.
constexpr Size kLongestAbsence = 20;
constexpr float kDesertedShare = 0.01f;

template <class Visit>
void for_described(const Source& source, Size features, const Joints& joints, Execution& execution,
                   Visit visit) {
  source.descriptor->check(joints, features);
  const auto describer = source.descriptor->describer();
  for_tiles(0, frame_count(joints), 0, [&](Size first, Size count) {
    if (first % (64 * kTileFrames) == kTileFrames) execution.checkpoint();
    visit(describer->describe(joints, first, count));
  });
}

}  // namespace

void check_source(const Inputs& inputs, const Source& source) {
  require(source.descriptor->features() == inputs.features(),
          "a model must have its descriptor's features");
  check_frames_per_step(source.frames_per_step);
}

Pass::Pass(const Model& model, const Source& source, double least_probability, bool live,
           std::vector<float>* settled)
    : kernels_(kernels<Kernels>()),
      model_(model),
      frames_per_step_(source.frames_per_step),
      live_(live),
      settled_(settled),
      stepper_(*model.inputs, source.frames_per_step),
      networks_(model.networks.begin(), model.networks.end()),
      answers_(std::ssize(model.delays) * kBatchSteps * padded<float>(model.class_count())),
      timeline_(model),
      finder_(model, timeline_, least_probability),
      is_deserted_(model.delays.back() + 1) {
  check_source(*model.inputs, source);
  ended_.reserve(most_events_at_once(model));
  begun_.reserve(model.classes.size());
}

void Pass::add(const RawTile<float>& tile, const LiveFrames* frames, Detections& found) {
  arrived_ = frames ? skipped_ + frames->arrived() : stepper_.frames() + tile.count;
  const auto take_steps = [&](const Steps& steps) { take(steps, frames, found); };
  stepper_.add(tile, std::ref(take_steps));  // a copy would be allocated
}

void Pass::finish(Detections& found) {
  stepper_.finish(model_.delays.back(), [&](const Steps& steps) { take(steps, nullptr, found); });
  ended_.clear();
  finder_.finish(ended_);
  for (const Event& each : ended_) found.ended.push_back(detection_of(each, arrived_));
  std::erase_if(found.ended, [](const Detection& each) { return each.start >= each.stop; });
}

void Pass::skip(Size frames) {
  const Size before = stepper_.steps();
  stepper_.skip(frames);
  finder_.skip(stepper_.steps() - before);
  if (frames > 0) timeline_.forget();
  skipped_ += frames;
}

void Pass::take(const Steps& steps, const LiveFrames* frames, Detections& found) {
  const Size classes = model_.class_count(), stride = padded<float>(classes);
  const Size heads = std::ssize(model_.delays), first_head = live_ ? 0 : heads - 1;
  const auto answer = [&](Size head, Size at) {
    return &answers_[(head * kBatchSteps + at) * stride];
  };
  for (NetworkState& network : networks_) {
    network.advance(steps, model_.inputs->stride());
    const Output output = &network == networks_.data() ? Output::plain : Output::added;
    for (Size head = first_head; head < heads; ++head) {
      network.answer(head, steps.count, output, answer(head, 0));
    }
  }
  for (Size head = first_head; head < heads; ++head) {
    kernels_.logistic(answer(head, 0), steps.count * stride);
  }
  for (Size at = 0; at < steps.count; ++at) {
    const Size step = steps.first + at;
    std::copy_n(steps.inputs + at * model_.inputs->stride(), model_.inputs->width(),
                timeline_.inputs(step));
    if (steps.seen[at]) last_seen_ = step;
    is_deserted_[step % is_deserted_.size()] = !last_seen_ || step - *last_seen_ > kLongestAbsence;
    for (Size head = first_head; head < heads && model_.delays[head] <= step; ++head) {
      const Size answered = step - model_.delays[head];
      const float share = is_deserted_[answered % is_deserted_.size()] ? kDesertedShare : 1.0f;
      std::transform(answer(head, at), answer(head, at) + classes,
                     timeline_.probabilities(answered),
                     [&](float probability) { return share * probability; });
    }
    ended_.clear();
    begun_.clear();
    if (const Size oldest = step - model_.delays.back(); oldest >= 0 && settled_) {
      const float* const row = timeline_.probabilities(oldest);
      settled_->insert(settled_->end(), row, row + classes);
    } else if (oldest >= 0) {
      finder_.settle(oldest, ended_);
    }
    // Without `frames` the steps lie after a stream's end, where nothing can begin.
    if (live_ && frames) finder_.look_ahead(step + 1 - model_.delays.front(), ended_, begun_);
    const Size reported = frames ? skipped_ + frames->ready_at(steps.columns[at]) : arrived_;
    for (const Event& each : ended_) found.ended.push_back(detection_of(each, reported));
    for (const Event& each : begun_) found.begun.push_back(detection_of(each, reported));
  }
}

Detection Pass::detection_of(const Event& event, Size reported) const {
  const Size start = std::llround(event.start * frames_per_step_);
  const Size stop = std::max<Size>(std::llround(event.stop * frames_per_step_), start + 1);
  return {event.label,       start,          std::min(stop, reported),
          event.probability, event.evidence, reported};
}

void Pass::list_ongoing(std::vector<Detection>& found) const {
  for (const Event& each : finder_.ongoing()) found.push_back(detection_of(each, arrived_));
}

std::vector<float> inputs_of(const Inputs& inputs, const Source& source, const Joints& joints,
                             Execution& execution) {
  Stepper stepper(inputs, source.frames_per_step);
  std::vector<float> rows;
  const Stepper::Take keep = [&](const Steps& steps) {
    for (Size at = 0; at < steps.count; ++at) {
      const float* const row = steps.inputs + at * inputs.stride();
      rows.insert(rows.end(), row, row + inputs.width());
    }
  };
  for_described(source, inputs.features(), joints, execution,
                [&](const RawTile<float>& tile) { stepper.add(tile, keep); });
  stepper.finish(0, keep);
  return rows;
}

void probabilities(const Model& model, const Source& source, const Joints& joints, float* target,
                   Execution& execution) {
  std::vector<float> settled;
  Detections none;
  Pass pass(model, source, 1, false, &settled);
  for_described(source, model.inputs->features(), joints, execution,
                [&](const RawTile<float>& tile) { pass.add(tile, nullptr, none); });
  pass.finish(none);
  const Size classes = model.class_count(), last = std::ssize(settled) / classes - 1;
  const double steps_per_frame = 1 / source.frames_per_step;
  for (Size frame = 0, frames = frame_count(joints); frame < frames; ++frame, target += classes) {
    const double place = std::max((static_cast<double>(frame) + 0.5) * steps_per_frame - 0.5, 0.0);
    const Size step = std::min(static_cast<Size>(place), last);
    const float share = static_cast<float>(place - static_cast<double>(step));
    const float *before = &settled[step * classes], *after = before + (step < last ? classes : 0);
    for (Size at = 0; at < classes; ++at)
      target[at] = before[at] + share * (after[at] - before[at]);
  }
}

std::vector<Detection> detect(const Model& model, const Source& source, const Joints& joints,
                              double least_probability, Execution& execution) {
  Detections found;
  Pass pass(model, source, least_probability, false);
  for_described(source, model.inputs->features(), joints, execution,
                [&](const RawTile<float>& tile) { pass.add(tile, nullptr, found); });
  pass.finish(found);
  return std::move(found.ended);
}

Stream::Stream(std::shared_ptr<const Model> model, Source source, double least_probability)
    : model_(std::move(model)),
      source_(std::move(source)),
      least_probability_(least_probability),
      frames_(*source_.descriptor, 0),
      pass_(std::in_place, *model_, source_, least_probability, true) {}

void Stream::push(const Joints& frames, Execution& execution, Detections& found) {
  frames_.push(frames, execution,
               [&](const RawTile<float>& tile) { pass_->add(tile, &frames_, found); });
}

void Stream::finish(Detections& found) {
  frames_.finish([&](const RawTile<float>& tile) { pass_->add(tile, &frames_, found); });
  pass_->finish(found);
  frames_.restart();
  pass_.emplace(*model_, source_, least_probability_, true);
}

}  // namespace poseseek::detect
