#include <map>
#include <string>

#include "bindings/common.hpp"

namespace poseseek::bindings {
namespace {

std::map<std::string, Topic::Bind>& topics() {
  static std::map<std::string, Topic::Bind> registered;
  return registered;
}

}  // namespace

Topic::Topic(const char* name, Bind bind) { topics()[name] = bind; }

PYBIND11_MODULE(_core, module) {
  for (const auto& [name, bind] : topics()) {
    py::module_ submodule = module.def_submodule(name.c_str());
    bind(submodule);
  }
}

}  // namespace poseseek::bindings
