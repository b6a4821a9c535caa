#include <cmath>
#include <random>
#include <vector>

#include "check.hpp"
#include "core/spd/batch.hpp"
#include "core/spd/moments.hpp"

using namespace poseseek;
using namespace poseseek::spd;

template <class T>
Frames<T> view(const std::vector<T>& items, Size count, Size rows, Size columns) {
  return {items.data(), count, rows, columns, rows * columns, columns, 1};
}

template <class T>
void check_order(Size n, T tolerance) {
  const Size count = 19, frames = 3 * n + 2, area = n * n;
  Execution execution(2);
  std::mt19937 random(1);
  std::vector<T> series(count * frames * n), a(count * area);
  for (T& value : series) value = std::normal_distribution<T>()(random);
  sliding_moments(series.data(), count, frames, n, {1, frames, frames, 1}, false, 1, a.data(),
                  execution);

  // The square root squares to the matrix.
  std::vector<T> root(a.size()), values(count * (n + 1)), vectors(a.size()), gradient(a.size());
  Transform<T> job{view(a, count, n, n), Part::lower, {Kind::sqrt}};
  job.result = root.data(), job.values = values.data(), job.vectors = vectors.data();
  transform(job, execution);
  for (Size at = 0; at < count * area; ++at) {
    const T *row = &root[at / n * n], *column = &root[at / area * area + at % n];
    T sum = 0;
    for (Size k = 0; k < n; ++k) sum += row[k] * column[k * n];
    CHECK(std::abs(sum - a[at]) < tolerance);
  }

  // Half the root's squared norm is half the trace, whose gradient is I / 2.
  pull_back(job.function, view(values, count, 1, n + 1), view(vectors, count, n, n),
            view(root, count, n, n), Form::matrix, gradient.data(), execution);
  for (Size at = 0; at < count * area; ++at) {
    CHECK(std::abs(gradient[at] - (at % area % (n + 1) ? T(0) : T(0.5))) < tolerance);
  }

  // ReEig lifts a negative matrix to its floor and leaves its neighbours' bits alone.
  for (Size k = 0; k < area; ++k) a[k] = -a[k];
  job.function = {Kind::identity, 1e-6};
  transform(job, execution);
  for (Size at = 0; at < count * area; ++at) {
    CHECK(at < area ? std::abs(root[at] - (at % (n + 1) ? 0 : 1e-6)) < 1e-9 : root[at] == a[at]);
  }

  a.back() = NAN;
  Size refused = -1;
  try {
    transform(job, execution);
  } catch (const MatrixError& error) {
    refused = error.index;
  }
  CHECK(refused == count - 1);
}

int main() {
  on_every_isa([] {
    for (const Size n : {1, 2, 3, 4, 7, 10, 13, 23}) {
      check_order<float>(n, 1e-4f);
      check_order<double>(n, 1e-12);
    }
  });
}
