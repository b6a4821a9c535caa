#include <tuple>

#include "bindings/common.hpp"
#include "core/classify/track.hpp"

namespace poseseek::bindings {
namespace {

using classify::Clip;
// A clip's joints, its up axis and that axis's sign.
using Clips = std::vector<std::tuple<py::array, int, int>>;

template <class T>
Frames<T> frames_of(const py::array& array) {
  const auto stride = [&](int axis) { return array.strides(axis) / static_cast<Size>(sizeof(T)); };
  return {static_cast<const T*>(array.data()),
          array.shape(0),
          array.shape(1),
          array.shape(2),
          stride(0),
          stride(1),
          stride(2)};
}

std::vector<Clip> views_of(const Clips& clips, Size joints) {
  std::vector<Clip> views;
  for (const auto& [array, axis, sign] : clips) {
    const bool single = py::isinstance<Array<float>>(array);
    if (!(single || py::isinstance<Array<double>>(array)) || array.ndim() != 3 ||
        array.shape(1) != joints || array.shape(2) < 2 || array.shape(2) > 3) {
      throw py::value_error("a clip must be a float array of (frames, joints, 2 or 3)");
    }
    views.push_back(single ? Clip{frames_of<float>(array), axis, sign}
                           : Clip{frames_of<double>(array), axis, sign});
  }
  return views;
}

Array<float> resample(const Clips& clips, Size joints, Size length, double motion, Size first,
                      int threads) {
  const auto views = views_of(clips, joints);
  const Size count = std::ssize(views), size = length * joints * 3;
  Array<float> result({count, length, joints, Size{3}});
  float* out = result.mutable_data();
  run_released(threads, [&](Execution& execution) {
    std::vector<classify::Track> tracks(execution.workers(count, 5.0 * count * size));
    execution.run(count, std::ssize(tracks), [&](Size clip, int worker) {
      tracks[worker].load(views[clip], first + clip);
      tracks[worker].resample({.motion = motion}, length, out + clip * size);
    });
  });
  return result;
}

const Topic topic("classify", [](py::module_& module) {
  module.def("resample", resample, "clips"_a, "joints"_a, "length"_a, "motion"_a, "first"_a,
             "threads"_a);
});

}  // namespace
}  // namespace poseseek::bindings
