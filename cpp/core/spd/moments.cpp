#include "core/spd/moments.hpp"

#include <cmath>

#include "core/parallel.hpp"
#include "core/spd/batch.hpp"

namespace poseseek::spd {

template <class T>
Moments<T>::Moments(Shape shape)
    : width_(shape.width),
      pitch_(padded<T>(width_)),
      centred_(shape.most_rows * pitch_),
      mean_(pitch_),
      scatter_(pitch_ * pitch_) {}

template <class T>
bool Moments<T>::measure(const T* rows, Size count, Size ddof) {
  const T scale = 1 / static_cast<T>(std::max<Size>(count - ddof, 1));
  kernels_.scatter(rows, count, width_, pitch_, scale, centred_.data(), mean_.data(),
                   scatter_.data());
  // The diagonal bounds every other entry.
  bool finite = true;
  for (Size i = 0; i < width_; ++i) finite &= std::isfinite(scatter_[i * pitch_ + i]);
  return finite;
}

template <class T>
bool Moments<T>::covariance(const T* rows, Size count, Size ddof, T* result) {
  const bool finite = measure(rows, count, ddof);
  for (Size i = 0; i < width_; ++i) std::copy_n(&scatter_[i * pitch_], width_, result + i * width_);
  return finite;
}

template <class T>
bool Moments<T>::gaussian_embedding(const T* rows, Size count, T* result) {
  bool finite = measure(rows, count, 0);
  const T* mean = mean_.data();
  for (Size i = 0; i < width_; ++i, result += width_ + 1) {
    const T *scatter = &scatter_[i * pitch_], own = mean[i];
    for (Size j = 0; j < width_; ++j) result[j] = scatter[j] + own * mean[j];
    result[width_] = own;
    finite &= std::isfinite(result[i]);
  }
  std::copy_n(mean, width_, result);
  result[width_] = 1;
  return finite;
}

template <class T>
void sliding_moments(const T* series, Size count, Size frames, Size width, const Windows& windows,
                     bool embed, Size ddof, T* result, Execution& execution) {
  const typename Moments<T>::Shape shape{std::min(windows.length, frames), width};
  const Size entries = (width + embed) * (width + embed);
  const double cost =
      30 + static_cast<double>(entries) * (0.2 + 0.02 * static_cast<double>(shape.most_rows));
  for_each_step<Moments<T>>(
      execution, count * windows.count, cost, shape, [&](Moments<T>& moments, Size index) {
        const Size stop = windows.first_stop + index % windows.count * windows.step;
        const Size length = std::min(windows.length, stop);
        const T* rows = series + (index / windows.count * frames + stop - length) * width;
        T* target = result + index * entries;
        const bool finite = embed ? moments.gaussian_embedding(rows, length, target)
                                  : moments.covariance(rows, length, ddof, target);
        if (!finite) throw MatrixError(Fault::not_finite, index);
      });
}

template class Moments<float>;
template class Moments<double>;
template void sliding_moments(const float*, Size, Size, Size, const Windows&, bool, Size, float*,
                              Execution&);
template void sliding_moments(const double*, Size, Size, Size, const Windows&, bool, Size, double*,
                              Execution&);

}  // namespace poseseek::spd
