// Covariances and Gaussian embeddings of runs of frames.
#pragma once

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "core/parallel.hpp"
#include "kernels/spd/tables.hpp"

namespace poseseek::spd {

// One thread's scratch for up to `most_rows` contiguous rows of `width` values.
template <class T>
class Moments {
 public:
  struct Shape {
    Size most_rows, width;
  };
  explicit Moments(Shape shape);

  // Each returns whether its result is finite. The divisor is count - ddof, but at least 1.
  bool covariance(const T* rows, Size count, Size ddof, T* result);
  // [[S + m m', m], [m', 1]] of order width + 1, for the mean m and the covariance S with ddof 0.
  bool gaussian_embedding(const T* rows, Size count, T* result);

 private:
  bool measure(const T* rows, Size count, Size ddof);

  const MomentKernels<T>& kernels_ = kernels<MomentKernels<T>>();
  Size width_, pitch_;
  Buffer<T> centred_, mean_, scatter_;
};

// Window k of a series covers the `length` frames before frame first_stop + k * step, or as many of
// them as exist.
struct Windows {
  Size count, length, first_stop, step;
};

// The covariance, or else the Gaussian embedding, of each window of contiguous series of shape
// (count, frames, width). Throws MatrixError for a window that is not finite.
template <class T>
void sliding_moments(const T* series, Size count, Size frames, Size width, const Windows& windows,
                     bool embed, Size ddof, T* result, Execution& execution);

}  // namespace poseseek::spd
