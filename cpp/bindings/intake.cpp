#include "core/search/intake.hpp"

#include "bindings/frames.hpp"
#include "bindings/search.hpp"

namespace poseseek::bindings {
namespace {

// A chunk is quickly copied, so these keep the GIL.
class Intake {
 public:
  Intake(Size joints, Size dimensions, double fps)
      : joints_(joints),
        dimensions_(dimensions),
        lost_(joints, dimensions),
        pacer_(joints * dimensions, fps) {}

  py::object without_lost(const py::object& frames) {
    const std::vector<double> poses = lost_.blanked(joints_of(frames), false);
    return poses.empty() ? frames : array_of(poses);
  }

  py::tuple paced(const py::object& frames, const Contiguous<double>& times) {
    if (Size(py::len(frames)) != times.size()) throw py::value_error("expected a time a frame");
    pacer_.check(span_of(times));
    const PacedFrames paced = pacer_.pace(lost_.blanked(joints_of(frames), true), span_of(times));
    return py::make_tuple(array_of(paced.poses),
                          Array<std::int64_t>(std::ssize(paced.frames), paced.frames.data()));
  }

 private:
  py::object array_of(const std::vector<double>& poses) const {
    const Size count = std::ssize(poses) / (joints_ * dimensions_);
    return Array<double>({count, joints_, dimensions_}, poses.data());
  }

  Size joints_, dimensions_;
  LostJoints lost_;
  Pacer pacer_;
};

const Topic topic("intake", [](py::module_& module) {
  py::class_<Intake>(module, "Intake")
      .def(py::init<Size, Size, double>(), "joints"_a, "dimensions"_a, "fps"_a)
      .def("without_lost", &Intake::without_lost, "frames"_a)
      .def("paced", &Intake::paced, "frames"_a, "times"_a);
});

}  // namespace
}  // namespace poseseek::bindings
