#include "bindings/common.hpp"
#include "core/cpus.hpp"
#include "core/dispatch.hpp"

// threadpoolctl tells this library from others named _core by an exported symbol.
extern "C" PYBIND11_EXPORT void poseseek_library() {}

namespace poseseek::bindings {
namespace {

const Topic topic("runtime", [](py::module_& module) {
  module.def("active_isa", [] { return isa_name(active_isa()); });
  module.def("set_isa", set_isa, "name"_a);
  module.def("available_isas", [] {
    std::vector<std::string> names;
    for (const Isa isa : available_isas()) names.push_back(isa_name(isa));
    return names;
  });
  module.def("cpu_quota", cpu_quota, "root"_a);
  module.def("usable_cpus", usable_cpus, "root"_a);
  module.def("default_threads", default_threads);
  module.def("set_default_threads", set_default_threads, "threads"_a);
});

}  // namespace
}  // namespace poseseek::bindings
