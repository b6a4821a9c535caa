#include <pybind11/native_enum.h>

#include "bindings/common.hpp"
#include "core/spd/batch.hpp"
#include "core/spd/moments.hpp"

namespace poseseek::bindings {
namespace {

using namespace spd;

// The bits of `wanted`, in the order of the tuple that transform returns.
enum Output { kMatrix = 1, kVector = 2, kNorms = 4, kValues = 8, kVectors = 16, kSorted = 32 };

using FunctionTuple = std::tuple<int, double, double>;

void require(bool condition, const char* rule) {
  if (!condition) throw py::value_error(rule);
}

Function to_function(const FunctionTuple& function) {
  const auto [kind, floor, exponent] = function;
  return {static_cast<Kind>(kind), floor, exponent};
}

// A (count, rows, columns) or (count, length) array.
template <class T>
Frames<T> view(const py::array& array) {
  require(py::isinstance<Array<T>>(array), "the arrays must all be float32 or all float64");
  require(array.ndim() == 2 || array.ndim() == 3, "an array must have 2 or 3 axes");
  const auto stride = [&](Size axis) { return array.strides(axis) / Size{sizeof(T)}; };
  const Size last = array.ndim() - 1, rows = last == 2 ? array.shape(1) : 1;
  return {static_cast<const T*>(array.data()),
          array.shape(0),
          rows,
          array.shape(last),
          stride(0),
          stride(1),
          stride(last)};
}

template <class T>
bool has_shape(const Frames<T>& items, Size count, Size rows, Size columns) {
  return items.count == count && items.groups == rows && items.values == columns;
}

template <class T>
py::object output(bool wanted, T*& data, std::initializer_list<Size> shape) {
  if (!wanted) return py::none();
  Contiguous<T> array{std::vector<Size>(shape)};
  data = array.mutable_data();
  return array;
}

// Calls work(T{}) for the array's type. This costs less than pybind11's trial of overloads.
template <class Work>
py::object by_type(const py::array& array, Work work) {
  return array.itemsize() == 4 ? work(float{}) : work(double{});
}

py::object bound_transform(const py::array& matrices, const FunctionTuple& function, int part,
                           int wanted, const std::optional<py::array>& whiteners, int pairing,
                           int threads) {
  return by_type(matrices, [&]<class T>(T) -> py::object {
    Transform<T> job{view<T>(matrices), static_cast<Part>(part), to_function(function)};
    const Size n = job.matrices.groups;
    Size count = job.matrices.count;
    require(job.matrices.values == n, "the matrices must be square");
    if (whiteners) {
      job.whiteners = view<T>(*whiteners);
      job.pairing = static_cast<Pairing>(pairing);
      const bool matched = job.pairing == Pairing::matched;
      require(has_shape(job.whiteners, matched ? count : job.whiteners.count, n, n),
              "the whiteners must match the matrices");
      if (!matched) count *= job.whiteners.count;
    }
    job.form = wanted & kVector ? Form::vector : Form::matrix;
    job.sorted = wanted & kSorted;
    const py::tuple outputs =
        py::make_tuple(wanted & kVector  ? output(true, job.result, {count, triangle_size(n)})
                       : wanted & kNorms ? output(true, job.squared_norms, {count})
                                         : output(wanted & kMatrix, job.result, {count, n, n}),
                       output(wanted & kValues, job.values, {count, job.sorted ? n : n + 1}),
                       output(wanted & kVectors, job.vectors, {count, n, n}));
    if (job.squared_norms) std::fill_n(job.squared_norms, count, T{0});
    run_released(threads, [&](Execution& execution) { transform(job, execution); });
    return outputs;
  });
}

py::object bound_pull_back(const FunctionTuple& function, const py::array& values,
                           const py::array& vectors, const py::array& gradients, int threads) {
  return by_type(values, [&]<class T>(T) {
    const Frames<T> spectra = view<T>(values), bases = view<T>(vectors), by = view<T>(gradients);
    const Size count = spectra.count, n = spectra.values - 1;
    const Form form = gradients.ndim() == 2 ? Form::vector : Form::matrix;
    require(has_shape(spectra, count, 1, n + 1) && has_shape(bases, count, n, n) &&
                (form == Form::vector ? has_shape(by, count, 1, triangle_size(n))
                                      : has_shape(by, count, n, n)),
            "the gradients must match the decomposition");
    T* data = nullptr;
    const py::object result = output(true, data, {count, n, n});
    run_released(threads, [&](Execution& execution) {
      pull_back(to_function(function), spectra, bases, by, form, data, execution);
    });
    return result;
  });
}

py::object bound_map_spectra(const FunctionTuple& function, const py::array& values,
                             bool with_slopes) {
  return by_type(values, [&]<class T>(T) -> py::object {
    const Frames<T> spectra = view<T>(values);
    const Size count = spectra.count, n = spectra.values - 1;
    require(spectra.groups == 1 && n > 0, "the spectra must have shape (count, n + 1)");
    T *mapped = nullptr, *slopes = nullptr;
    const py::tuple outputs = py::make_tuple(output(true, mapped, {count, n}),
                                             output(with_slopes, slopes, {count, n, n}));
    run_released(1,
                 [&](Execution&) { map_spectra(to_function(function), spectra, mapped, slopes); });
    return outputs;
  });
}

py::object bound_moments(const py::array& series, Size length, Size first_stop, Size step,
                         bool embed, Size ddof, int threads) {
  return by_type(series, [&]<class T>(T) {
    const Frames<T> x = view<T>(series);
    require(series.flags() & py::array::c_style, "the series must be contiguous");
    require(length > 0 && first_stop > 0 && step > 0, "the windows must be positive");
    const Size count = x.groups < first_stop ? 0 : (x.groups - first_stop) / step + 1;
    T* data = nullptr;
    const py::object result =
        output(true, data, {x.count, count, x.values + embed, x.values + embed});
    run_released(threads, [&](Execution& execution) {
      sliding_moments(x.data, x.count, x.groups, x.values, {count, length, first_stop, step}, embed,
                      ddof, data, execution);
    });
    return result;
  });
}

const Topic topic("spd", [](py::module_& module) {
  // The functions below take the values of these as plain integers, which are quicker to convert.
  py::native_enum<Kind>(module, "Kind", "enum.Enum")
      .value("identity", Kind::identity)
      .value("log", Kind::log)
      .value("exp", Kind::exp)
      .value("sqrt", Kind::sqrt)
      .value("invsqrt", Kind::invsqrt)
      .value("power", Kind::power)
      .finalize();
  py::native_enum<Part>(module, "Part", "enum.Enum")
      .value("lower", Part::lower)
      .value("upper", Part::upper)
      .value("mean", Part::mean)
      .finalize();
  py::native_enum<Pairing>(module, "Pairing", "enum.Enum")
      .value("matched", Pairing::matched)
      .value("crossed", Pairing::crossed)
      .value("upper", Pairing::upper)
      .finalize();
  py::native_enum<Fault>(module, "Fault", "enum.Enum")
      .value("not_finite", Fault::not_finite)
      .value("domain", Fault::domain)
      .value("overflow", Fault::overflow)
      .value("no_derivative", Fault::no_derivative)
      .finalize();
  py::native_enum<Output>(module, "Output", "enum.Enum")
      .value("matrix", kMatrix)
      .value("vector", kVector)
      .value("norms", kNorms)
      .value("values", kValues)
      .value("vectors", kVectors)
      .value("sorted", kSorted)
      .finalize();

  // Its args are the fault, the flat index, and the least and greatest eigenvalues.
  static const py::handle error_type = py::exception<MatrixError>(module, "MatrixError").release();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const MatrixError& error) {
      py::set_error(error_type, py::make_tuple(static_cast<int>(error.fault), error.index,
                                               error.least, error.greatest));
    }
  });
  module.def("lanes", [] { return kernels<SolverKernels<double>>().lanes; });
  module.def("transform", bound_transform);
  module.def("pull_back", bound_pull_back);
  module.def("map_spectra", bound_map_spectra);
  module.def("moments", bound_moments);
});

}  // namespace
}  // namespace poseseek::bindings
