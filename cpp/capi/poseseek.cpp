// The C interface. It checks pointers, copies events and turns exceptions into codes.
#include "poseseek.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "core/io/lost.hpp"
#include "core/prepared/file.hpp"
#include "core/prepared/model.hpp"

using namespace poseseek;

struct poseseek_model {
  std::shared_ptr<const prepared::Model> core;
  std::string up;
  std::vector<const char*> joint_names, label_names;
  poseseek_info info;
};

struct poseseek_stream {
  std::shared_ptr<const prepared::Model> model;
  std::unique_ptr<prepared::Stream> core;
  std::vector<poseseek_event> events;  // the ended, the begun, and the ongoing
};

namespace {

// A plain array, so that a failure can be told without memory, and a thread ends without cleanup.
thread_local char last_error[1024];

struct Failure : std::runtime_error {
  Failure(poseseek_status code, const std::string& message)
      : runtime_error(message), status(code) {}
  poseseek_status status;
};

poseseek_status fail(poseseek_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

template <class Work>
poseseek_status guarded(Work work) noexcept {
  try {
    work();
    return POSESEEK_OK;
  } catch (const Failure& error) {
    return fail(error.status, error.what());
  } catch (const prepared::WrongKind& error) {
    return fail(POSESEEK_WRONG_KIND, error.what());
  } catch (const std::invalid_argument& error) {
    return fail(POSESEEK_BAD_ARGUMENT, error.what());
  } catch (const std::overflow_error&) {
    return fail(POSESEEK_BAD_ARGUMENT,
                "a coordinate is infinite or too large; mark missing joints with NaN");
  } catch (const std::bad_alloc&) {
    return fail(POSESEEK_OUT_OF_MEMORY, "there is not enough memory");
  } catch (const std::exception& error) {
    return fail(POSESEEK_FAILED, error.what());
  } catch (...) {
    return fail(POSESEEK_FAILED, "an unknown error occurred");
  }
}

template <class T>
T& given(T* pointer, const char* name) {
  if (!pointer) throw std::invalid_argument(std::string(name) + " must not be NULL");
  return *pointer;
}

// A foreign file, which may be huge, is read only as far as it takes to refuse it.
std::string read_file(const std::string& path) {
  constexpr std::size_t kBlock = 1 << 16;
  std::ifstream file(std::filesystem::path(std::u8string(path.begin(), path.end())),
                     std::ios::binary);
  std::string bytes;
  while (file && (bytes.empty() || bytes.starts_with(prepared::kFileMark))) {
    const std::size_t known = bytes.size();
    bytes.resize(known + kBlock);
    bytes.resize(known + file.read(&bytes[known], kBlock).gcount());
  }
  if (!file.is_open() || file.bad()) {
    const std::string cause = std::generic_category().message(errno);
    throw Failure(POSESEEK_CANNOT_READ, "cannot read " + path + ": " + cause);
  }
  return bytes;
}

poseseek_model* new_model(std::string_view bytes, const std::string& name) {
  auto model = std::make_unique<poseseek_model>();
  try {
    model->core = prepared::model_from(prepared::decode(bytes));
  } catch (const std::invalid_argument& error) {
    throw Failure(POSESEEK_BAD_FILE, "cannot load " + name + ": " + error.what());
  }
  const prepared::Header& header = model->core->header();
  model->up = {header.up.sign > 0 ? '+' : '-', "xyz"[header.up.axis]};
  for (const std::string& each : header.joint_names) model->joint_names.push_back(each.c_str());
  for (const std::string& each : header.labels) model->label_names.push_back(each.c_str());
  model->info = {static_cast<poseseek_kind>(header.kind),
                 header.joint_names.size(),
                 static_cast<size_t>(header.dimensions),
                 header.labels.size(),
                 header.fps,
                 model->up.c_str(),
                 model->joint_names.data(),
                 model->label_names.data()};
  return model.release();
}

Frames<float> frames_of(const prepared::Model& model, const float* joints, size_t frames) {
  const prepared::Header& header = model.header();
  const size_t size = header.joints() * header.dimensions;
  prepared::expect(frames <= PTRDIFF_MAX / sizeof(double) / size, "frames", "is too large");
  if (frames > 0) given(joints, "joints");
  return packed_frames(std::span(joints, frames * size), header.joints(), header.dimensions);
}

// A whole array with NaN for lost joints, as in a PoseSequence. It is copied only if it has any.
class WholeArray {
 public:
  WholeArray(const prepared::Model& model, const float* joints, size_t count)
      : frames_(frames_of(model, joints, count)) {
    constexpr Size kBytes = sizeof(float);
    const Size axes = frames_.values;
    const std::vector<std::uint8_t> lost =
        lost_points({reinterpret_cast<const char*>(joints), false, frames_.count, frames_.groups,
                     axes, kBytes * frames_.frame_stride, kBytes * axes, kBytes});
    if (lost.empty()) return;
    copy_.assign(joints, joints + lost.size() * axes);
    for (std::size_t point = 0; point < lost.size(); ++point) {
      if (lost[point]) std::fill_n(&copy_[point * axes], axes, NAN);
    }
    frames_.data = copy_.data();
  }

  Joints joints() const { return frames_; }

 private:
  Frames<float> frames_;
  std::vector<float> copy_;
};

poseseek_event event_of(const prepared::Event& e) {
  return {static_cast<size_t>(e.label),
          e.start,
          e.stop,
          e.reported,
          e.start_time,
          e.stop_time,
          e.probability,
          e.distance,
          e.speed,
          e.coverage,
          e.is_mirrored};
}

poseseek_events events_of(poseseek_stream& stream) {
  const auto &ended = stream.core->ended(), &begun = stream.core->begun();
  const auto& ongoing = stream.core->ongoing();
  stream.events.clear();
  for (const auto* list : {&ended, &begun, &ongoing}) {
    for (const prepared::Event& each : *list) stream.events.push_back(event_of(each));
  }
  const poseseek_event* const first = stream.events.data();
  return {first,
          ended.size(),
          first + ended.size(),
          begun.size(),
          first + ended.size() + begun.size(),
          ongoing.size()};
}

}  // namespace

const char* poseseek_last_error(void) { return last_error; }

poseseek_status poseseek_load(const char* path, poseseek_model** model) {
  return guarded([&] {
    given(model, "model") = nullptr;
    given(path, "path");
    *model = new_model(read_file(path), path);
  });
}

poseseek_status poseseek_load_bytes(const void* bytes, size_t size, poseseek_model** model) {
  return guarded([&] {
    given(model, "model") = nullptr;
    prepared::expect(bytes || size == 0, "bytes", "must not be NULL");
    *model = new_model({static_cast<const char*>(bytes), size}, "the model");
  });
}

const poseseek_info* poseseek_model_info(const poseseek_model* model) {
  return model ? &model->info : nullptr;
}

void poseseek_model_free(poseseek_model* model) { delete model; }

poseseek_status poseseek_stream_new(const poseseek_model* model, poseseek_stream** stream) {
  return guarded([&] {
    given(stream, "stream") = nullptr;
    auto made = std::make_unique<poseseek_stream>();
    made->model = given(model, "model").core;
    made->core = made->model->stream();
    made->events.reserve(3 * made->core->room());
    *stream = made.release();
  });
}

poseseek_status poseseek_push(poseseek_stream* stream, const float* joints, size_t frames,
                              const double* times, poseseek_events* events) {
  return guarded([&] {
    given(events, "events") = {};
    Execution execution(1);
    poseseek_stream& own = given(stream, "stream");
    own.core->push(frames_of(*own.model, joints, frames), times, execution);
    *events = events_of(own);
  });
}

poseseek_status poseseek_flush(poseseek_stream* stream, poseseek_events* events) {
  return guarded([&] {
    given(events, "events") = {};
    given(stream, "stream").core->flush();
    *events = events_of(*stream);
  });
}

void poseseek_stream_free(poseseek_stream* stream) { delete stream; }

poseseek_status poseseek_frame_probabilities(const poseseek_model* model, const float* joints,
                                             size_t frames, float* probabilities) {
  return guarded([&] {
    const prepared::Model& core = *given(model, "model").core;
    if (frames > 0) given(probabilities, "probabilities");
    Execution execution(1);
    core.frame_probabilities(WholeArray(core, joints, frames).joints(), probabilities, execution);
  });
}

poseseek_status poseseek_classify(const poseseek_model* model, const float* joints, size_t frames,
                                  double fps, float* probabilities) {
  return guarded([&] {
    const prepared::Model& core = *given(model, "model").core;
    given(probabilities, "probabilities");
    Execution execution(1);
    core.classify(WholeArray(core, joints, frames).joints(), fps, probabilities, execution);
  });
}

poseseek_status poseseek_search(const poseseek_model* model, const float* joints, size_t frames,
                                poseseek_event* matches, size_t most, size_t* count) {
  return guarded([&] {
    given(count, "count") = 0;
    const prepared::Model& core = *given(model, "model").core;
    if (most > 0) given(matches, "matches");
    Execution execution(1);
    const std::vector<prepared::Event> found =
        core.search(WholeArray(core, joints, frames).joints(),
                    static_cast<Size>(std::min(most, frames)), execution);
    std::ranges::transform(found, matches, event_of);
    *count = found.size();
  });
}
