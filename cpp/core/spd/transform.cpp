#include <bit>

#include "core/parallel.hpp"
#include "core/spd/batch.hpp"

namespace poseseek::spd {
namespace {

template <class T>
int packs_per_step(const Transform<T>& job) {
  const Size packs = ceil_div(job.matrices.count, kernels<SolverKernels<T>>().lanes);
  return static_cast<int>(std::clamp<Size>(packs, 1, packs_in_flight(job.matrices.groups)));
}

template <class T>
class Transformer {
 public:
  explicit Transformer(const Transform<T>& job)
      : job_(job), packs_(job.matrices.groups), n_(packs_.n), in_flight_(packs_per_step(job)) {
    const Size triangle = triangle_size(n_), square = job.result || job.vectors ? n_ * n_ : 0;
    const Size aside = rectifies() ? triangle : 0, whitener = job.whiteners.data ? n_ * n_ : 0;
    memory_ = packs_.allocate(n_ + whitener + in_flight_ * (triangle + n_ + 1 + square + aside));
    T* next = memory_.data();
    const auto take = [&](Size entries) {
      next += entries * packs_.lanes;
      return entries ? next - entries * packs_.lanes : nullptr;
    };
    mapped_ = take(n_);
    whitener_ = take(whitener);
    for (int m = 0; m < in_flight_; ++m) {
      slots_[m].problem = {take(triangle), take(n_ + 1), take(square)};
      slots_[m].aside = take(aside);
    }
  }

  // Does the packs that start at matrix `first`. `row` is the whitener, if pairings are crossed.
  void run(Size row, Size first) {
    Eigenproblem<T> unsolved[kMostInFlight];
    int used = 0, count = 0;
    for (; used < in_flight_ && first < job_.matrices.count; ++used, first += packs_.lanes) {
      load(slots_[used], row, first);
      if (!untouched(slots_[used])) unsolved[count++] = slots_[used].problem;
    }
    if (count) packs_.decompose(unsolved, count);
    for (int m = 0; m < used; ++m) finish(slots_[m], row * job_.matrices.count + slots_[m].first);
  }

 private:
  struct Slot {
    Eigenproblem<T> problem;
    T* aside;
    Size first, count;
    LaneMask above_floor;
  };

  bool rectifies() const {
    return job_.function.kind == Kind::identity && job_.function.floor != kNoFloor &&
           !job_.sorted && !job_.squared_norms;
  }
  bool untouched(const Slot& slot) const { return slot.above_floor == packs_.all_lanes(); }

  void load(Slot& slot, Size row, Size first) {
    T* matrix = slot.problem.matrix;
    slot.first = first;
    slot.count = std::min(packs_.lanes, job_.matrices.count - first);
    if (const LaneMask spoiled = packs_.load(job_.matrices, first, job_.part, matrix)) {
      throw MatrixError(Fault::not_finite, first + std::countr_zero(spoiled));
    }
    if (whitener_) {
      if (job_.pairing == Pairing::matched) {
        packs_.gather(job_.whiteners, first, whitener_);
      } else if (row != loaded_row_) {
        Frames<T> one = job_.whiteners;
        one.count = (loaded_row_ = row) + 1;
        packs_.gather(one, row, whitener_);
      }
      packs_.congruence(whitener_, false, matrix, matrix);
    }
    // ReEig returns a matrix above its floor as it is. So that this holds beside lanes that do need
    // the solver, such a matrix goes through it as its diagonal, and the rest is added back.
    slot.above_floor = slot.aside ? packs_.exceeds(matrix, static_cast<T>(job_.function.floor)) : 0;
    if (slot.above_floor && !untouched(slot)) {
      packs_.algebra.set_aside(matrix, n_, slot.above_floor, slot.aside);
    }
  }

  // `place` is the index of the slot's first matrix in the outputs.
  void finish(const Slot& slot, Size place) {
    const auto [matrix, values, vectors] = slot.problem;
    if (!untouched(slot)) {
      const Faults faults = packs_.map(job_.function, values, mapped_);
      if (faults.domain) refuse(faults.domain, Fault::domain, slot.first, values, n_);
      if (faults.overflow) refuse(faults.overflow, Fault::overflow, slot.first, values, n_);
      if (job_.result) packs_.compose(vectors, mapped_, matrix);
      if (slot.above_floor) packs_.algebra.add(matrix, slot.aside, triangle_size(n_));
    } else if (job_.values || job_.vectors) {
      record_as_diagonal(slot.problem);
    }
    if (job_.result) {
      const Size length = job_.form == Form::vector ? triangle_size(n_) : n_ * n_;
      packs_.store(matrix, job_.form, slot.count, job_.result + place * length);
    }
    if (job_.squared_norms) {
      packs_.algebra.multiply(mapped_, mapped_, n_);
      for (Size k = 1; k < n_; ++k) packs_.algebra.add(mapped_, mapped_ + k * packs_.lanes, 1);
      std::copy_n(mapped_, slot.count, job_.squared_norms + place);
    }
    if (job_.sorted) return store_sorted(slot, place);
    if (job_.values) packs_.scatter(values, n_ + 1, slot.count, job_.values + place * (n_ + 1));
    if (job_.vectors) packs_.scatter(vectors, n_ * n_, slot.count, job_.vectors + place * n_ * n_);
  }

  void record_as_diagonal(const Eigenproblem<T>& problem) const {
    const Size lanes = packs_.lanes;
    std::fill_n(problem.values + n_ * lanes, lanes, T{0});
    if (problem.vectors) std::fill_n(problem.vectors, n_ * n_ * lanes, T{0});
    for (Size k = 0; k < n_; ++k) {
      std::copy_n(problem.matrix + (row_offset(n_, k) + k) * lanes, lanes,
                  problem.values + k * lanes);
      if (problem.vectors) std::fill_n(problem.vectors + k * (n_ + 1) * lanes, lanes, T{1});
    }
  }

  void store_sorted(const Slot& slot, Size place) {
    const Size lanes = packs_.lanes, n = n_;
    packs_.spectrum.ranks(slot.problem.values, n, mapped_);
    // Row -1 is the eigenvalues. Going by rows keeps the source in the first-level cache.
    for (Size row = job_.values ? -1 : 0; row < (job_.vectors ? n : 0); ++row) {
      const T* source = row < 0 ? slot.problem.values : slot.problem.vectors + row * n * lanes;
      for (Size lane = 0; lane < slot.count; ++lane) {
        const Size item = place + lane;
        T* target = row < 0 ? job_.values + item * n : job_.vectors + (item * n + row) * n;
        // Adding 0 clears the sign of a zero, the one bit that other lanes can affect.
        for (Size k = lane; k < n * lanes; k += lanes) {
          target[static_cast<Size>(mapped_[k])] = source[k] + T{0};
        }
      }
    }
  }

  const Transform<T>& job_;
  Packs<T> packs_;
  Size n_;
  int in_flight_;
  Buffer<T> memory_;
  Slot slots_[kMostInFlight]{};
  T *mapped_, *whitener_;
  Size loaded_row_ = -1;
};

}  // namespace

template <class T>
void transform(const Transform<T>& job, Execution& execution) {
  if (job.matrices.groups == 0) return;
  const int packs = packs_per_step(job);
  const Size width = packs * kernels<SolverKernels<T>>().lanes;
  const Size columns = ceil_div(job.matrices.count, width);
  const Size rows = job.pairing == Pairing::matched ? 1 : job.whiteners.count;
  const double n = static_cast<double>(job.matrices.groups);
  const double cost = packs * n * n * (15 + n * (job.result || job.vectors ? 0.7 : 0.15));
  for_each_step<Transformer<T>>(execution, rows * columns, cost, job,
                                [&](Transformer<T>& transformer, Size step) {
                                  const Size row = step / columns, first = step % columns * width;
                                  if (job.pairing != Pairing::upper || first + width > row)
                                    transformer.run(row, first);
                                });
}

template void transform(const Transform<float>&, Execution&);
template void transform(const Transform<double>&, Execution&);

}  // namespace poseseek::spd
