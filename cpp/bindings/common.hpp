// What every binding needs. Each follows one rhythm: views, output, run_released.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "core/parallel.hpp"

namespace poseseek::bindings {

namespace py = pybind11;
using namespace py::literals;

// An array of exactly T with any strides. Bind it with noconvert(), so that nothing is copied.
template <class T>
using Array = py::array_t<T, 0>;
template <class T>
using Contiguous = py::array_t<T, py::array::c_style | py::array::forcecast>;

// Calls work(execution) without the GIL. Ctrl-C stops it, and `progress`, unless None, hears the
// finished share. Zero threads means the default.
template <class Work>
auto run_released(int threads, Work&& work, py::handle progress = Py_None) {
  Execution execution(threads, [progress](double share) {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!progress.is_none()) progress(share);
  });
  const py::gil_scoped_release released;
  return work(execution);
}

// A static Topic in a binding file adds the submodule poseseek._core.<name>.
struct Topic {
  using Bind = void (*)(py::module_&);
  Topic(const char* name, Bind bind);
};

}  // namespace poseseek::bindings
