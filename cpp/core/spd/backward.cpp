#include "core/parallel.hpp"
#include "core/spd/batch.hpp"

namespace poseseek::spd {
namespace {

template <class T>
struct Workspace {
  explicit Workspace(Size n) : packs(n) {}
  Packs<T> packs;
  Buffer<T> values = packs.allocate(packs.n + 1), mapped = packs.allocate(packs.n);
  Buffer<T> vectors = packs.allocate(packs.n * packs.n);
  Buffer<T> gradient = packs.allocate(triangle_size(packs.n));
};

// Whether ReEig left the whole pack alone: transform records that as exact values above the floor.
template <class T>
bool passes_through(const Function& function, const T* spectrum, Size n, Size lanes) {
  const T *errors = spectrum + n * lanes, floor = static_cast<T>(function.floor);
  return function.kind == Kind::identity &&
         std::all_of(errors, errors + lanes, [](T error) { return error == 0; }) &&
         std::all_of(spectrum, errors, [&](T value) { return value > floor; });
}

}  // namespace

template <class T>
void pull_back(const Function& function, const Frames<T>& values, const Frames<T>& vectors,
               const Frames<T>& gradients, Form form, T* result, Execution& execution) {
  const Size n = vectors.groups, lanes = kernels<SolverKernels<T>>().lanes;
  if (n == 0) return;
  const double cost = static_cast<double>(n * n) * (8 + 0.5 * static_cast<double>(n));
  for_each_step<Workspace<T>>(
      execution, ceil_div(vectors.count, lanes), cost, n, [&](Workspace<T>& own, Size step) {
        const Size first = step * lanes;
        T *spectrum = own.values.data(), *gradient = own.gradient.data();
        own.packs.gather(values, first, spectrum);
        if (form == Form::vector) {
          own.packs.load_vectors(gradients, first, gradient);
        } else {
          own.packs.load(gradients, first, Part::mean, gradient);
        }
        if (!passes_through(function, spectrum, n, lanes)) {
          own.packs.gather(vectors, first, own.vectors.data());
          own.packs.map(function, spectrum, own.mapped.data());
          const LaneMask faults = own.packs.pull_back(function, spectrum, own.mapped.data(),
                                                      own.vectors.data(), gradient);
          refuse(faults, Fault::no_derivative, first, spectrum, n);
        }
        own.packs.store(gradient, Form::matrix, std::min(lanes, vectors.count - first),
                        result + first * n * n);
      });
}

template <class T>
void map_spectra(const Function& function, const Frames<T>& values, T* mapped, T* slopes) {
  const Packs<T> packs(0);  // for its kernels: order n would take n * n entries of scratch
  const auto& spectrum = packs.spectrum;
  const Size n = values.values - 1, lanes = packs.lanes;
  const Buffer<T> pack((n + 1) * lanes), images(n * lanes), row(n * lanes);
  for (Size first = 0; first < values.count; first += lanes) {
    const Size count = std::min(lanes, values.count - first);
    packs.gather(values, first, pack.data());
    const Faults faults = spectrum.map(function, pack.data(), n, images.data());
    refuse(faults.domain, Fault::domain, first, pack.data(), n);
    refuse(faults.overflow, Fault::overflow, first, pack.data(), n);
    packs.scatter(images.data(), n, count, mapped + first * n);
    for (Size i = 0; slopes && i < n; ++i) {
      refuse(spectrum.slopes(function, pack.data(), images.data(), n, i, row.data()),
             Fault::no_derivative, first, pack.data(), n);
      for (Size lane = 0; lane < count; ++lane) {
        T* square = slopes + (first + lane) * n * n;
        for (Size j = i; j < n; ++j) {
          square[i * n + j] = square[j * n + i] = row[(j - i) * lanes + lane];
        }
      }
    }
  }
}

template void pull_back(const Function&, const Frames<float>&, const Frames<float>&,
                        const Frames<float>&, Form, float*, Execution&);
template void pull_back(const Function&, const Frames<double>&, const Frames<double>&,
                        const Frames<double>&, Form, double*, Execution&);
template void map_spectra(const Function&, const Frames<float>&, float*, float*);
template void map_spectra(const Function&, const Frames<double>&, double*, double*);

}  // namespace poseseek::spd
