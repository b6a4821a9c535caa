#include "bindings/description.hpp"
#include "bindings/search.hpp"
#include "core/prepared/file.hpp"
#include "core/prepared/motion.hpp"

namespace poseseek::bindings {
namespace {

using prepared::Description;

bool is_part(const py::handle& value) {
  return py::isinstance<py::dict>(value) || py::isinstance<MotionDescriptor>(value) ||
         py::isinstance<MotionPattern>(value);
}

prepared::Value value_from(const std::string& name, const py::handle& value) {
  if (py::isinstance<py::str>(value) || py::isinstance<py::bytes>(value)) {
    return value.cast<std::string>();
  }
  std::vector<Description> parts;
  if (is_part(value)) parts.push_back(description_from(value));
  if (py::isinstance<py::list>(value) && py::len(value) > 0 && is_part(value[py::int_(0)])) {
    for (const py::handle each : value) parts.push_back(description_from(each));
  }
  if (!parts.empty()) return parts;
  const py::array array = py::array::ensure(value);
  const char kind = array ? array.dtype().kind() : 'O';
  if (kind == 'i' || kind == 'u' || kind == 'b') return vector_of(Contiguous<Size>(array));
  prepared::expect(kind == 'f', name, "must hold numbers");
  if (array.itemsize() == sizeof(float)) return vector_of(Contiguous<float>(array));
  return vector_of(Contiguous<double>(array));
}

py::list listed(const std::vector<prepared::Event>& events) {
  py::list list;
  for (const prepared::Event& e : events) {
    list.append(py::make_tuple(e.label, e.start, e.stop, e.start_time, e.stop_time, e.distance,
                               e.speed, e.coverage, e.is_mirrored, e.reported, e.probability));
  }
  return list;
}

// A stream with a model of its own.
struct OwningStream {
  explicit OwningStream(const py::dict& description)
      : model(prepared::model_from(description_from(description))), stream(model->stream()) {}

  py::tuple push(const py::handle& array, const std::optional<Contiguous<double>>& times) {
    const Joints frames = joints_of(array);
    if (times && times->size() != frame_count(frames)) {
      throw py::value_error("expected a time for each frame");
    }
    const double* const stamps = times ? times->data() : nullptr;
    run_released(1, [&](Execution& execution) { stream->push(frames, stamps, execution); });
    return events();
  }

  py::tuple flush() {
    stream->flush();
    return events();
  }

  py::tuple events() const {
    return py::make_tuple(listed(stream->ended()), listed(stream->begun()));
  }

  std::unique_ptr<prepared::Model> model;
  std::unique_ptr<prepared::Stream> stream;
};

// The file is read back first, so that none is written which the C library would refuse.
py::bytes encoded(const py::dict& description) {
  const std::string file = prepared::encode(description_from(description));
  prepared::model_from(prepared::decode(file));
  return file;
}

const Topic topic("prepared", [](py::module_& module) {
  module.attr("FILE_MARK") = py::bytes(prepared::kFileMark);
  module.def("encoded", encoded, "description"_a);
  py::class_<OwningStream>(module, "Stream")
      .def(py::init<const py::dict&>(), "description"_a)
      .def("push", &OwningStream::push, "frames"_a, "times"_a)
      .def("flush", &OwningStream::flush)
      .def("ongoing", [](OwningStream& own) { return listed(own.stream->ongoing()); });
});

}  // namespace

Description description_from(const py::handle& given) {
  if (py::isinstance<MotionDescriptor>(given)) {
    return prepared::description_of(given.cast<const MotionDescriptor&>());
  }
  if (py::isinstance<MotionPattern>(given)) {
    return prepared::description_of(given.cast<const MotionPattern&>());
  }
  Description description;
  for (const auto& [key, value] : given.cast<py::dict>()) {
    const auto name = key.cast<std::string>();
    description.set(name, value_from(name, value));
  }
  return description;
}

}  // namespace poseseek::bindings
