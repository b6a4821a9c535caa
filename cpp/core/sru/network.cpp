#include "core/sru/network.hpp"

#include <stdexcept>

#include "core/parallel.hpp"
#include "core/spd/moments.hpp"

namespace poseseek::sru {
namespace {

template <class T>
Size lane_count() {
  return kernels<spd::SolverKernels<T>>().lanes;
}

template <class T>
Frames<T> contiguous(const T* data, Size count, Size rows, Size columns) {
  return {data, count, rows, columns, rows * columns, columns, 1};
}

Size longest_window(const Timetable& timetable) {
  Size longest = 1;
  for (const auto& windows : timetable) {
    for (const auto [first, stop] : windows) longest = std::max(longest, stop - first);
  }
  return longest;
}

}  // namespace

template <class T>
struct Network<T>::Workspace {
  explicit Workspace(const Network& network)
      : benches(network.orders_),
        moments({longest_window(network.timetables_[1]), network.orders_.last().n}),
        items(benches.packs.allocate(benches.packs.n * benches.packs.n)) {}
  Benches<T> benches;
  spd::Moments<T> moments;
  Buffer<T> items;  // a pack's matrices or vectors, one after another
  std::optional<Unit<T>> unit;
};

template <class T>
Network<T>::Network(const Orders& orders, std::array<Timetable, 2> timetables)
    : orders_(orders),
      timetables_(std::move(timetables)),
      spans_(std::ssize(timetables_[orders.cells[0] ? 0 : 1])) {}

template <class T>
auto Network<T>::item(Size index, Size tracks) const -> Item {
  index = std::min(index, spans_ * tracks - 1);
  return {index / tracks, index % tracks};
}

template <class T>
auto Network<T>::steps(Size first, Size count, Size tracks) const -> typename Unit<T>::Steps {
  typename Unit<T>::Steps most{};
  const Size last = item(first + count - 1, tracks).span;
  for (int order : {0, 1}) {
    for (Size span = first / tracks; orders_.cells[order] && span <= last; ++span) {
      most[order] = std::max(most[order], std::ssize(timetables_[order][span]));
    }
  }
  return most;
}

template <class T>
double Network<T>::pack_nanoseconds() const {
  const CellShape& cell = orders_.last();
  return 0.5 * static_cast<double>(cell.most_steps * cell.n * cell.n * (cell.n + 20));
}

template <class T>
void Network<T>::load(Workspace& own, const Batch<T>& batch, Size first, int order, Size t,
                      T* input) const {
  spd::Packs<T>& packs = own.benches.cells[order]->packs;
  const Size n = packs.n;
  for (Size lane = 0; lane < packs.lanes; ++lane) {
    const auto [span, track] = item(first + lane, batch.tracks);
    const auto& windows = timetables_[order][span];
    const Window window = windows[std::min(t, std::ssize(windows) - 1)];
    const Size origin = track * batch.frames;
    T* matrix = &own.items[lane * n * n];
    if (order == 0) {
      std::copy_n(batch.embeddings + (origin + window.stop - 1) * n * n, n * n, matrix);
    } else {
      own.moments.covariance(batch.logarithms + (origin + window.first) * n,
                             window.stop - window.first, 0, matrix);
    }
  }
  if (packs.load(contiguous(own.items.data(), packs.lanes, n, n), 0, spd::Part::upper, input)) {
    throw std::domain_error("the statistics of a clip are not finite");
  }
}

template <class T>
void Network<T>::forward(const Batch<T>& batch, bool recording, T* features, Execution& execution) {
  const Size lanes = lane_count<T>(), tracks = batch.tracks, items = spans_ * tracks;
  const Size pack_count = ceil_div(items, lanes), width = this->width();
  if (recording) {
    recorded_ = 0;
    if (tracks != tape_tracks_ || lanes != tape_lanes_) tape_.clear();
    tape_.resize(pack_count);
    tape_tracks_ = tracks;
    tape_lanes_ = lanes;
  }
  for_each_step<Workspace>(
      execution, pack_count, pack_nanoseconds(), *this, [&](Workspace& own, Size pack) {
        const Size first = pack * lanes, count = std::min(lanes, items - first);
        const auto needed = steps(first, count, tracks);
        auto& unit = recording ? tape_[pack] : own.unit;
        if (!unit) {
          unit.emplace(orders_, own.benches, recording ? needed : steps(0, items, tracks),
                       recording);
        }
        for (int order : {0, 1}) {
          if (!orders_.cells[order]) continue;
          const Size length = orders_.cells[order]->weights();
          const T* rows[kVectorBytes / sizeof(T)];
          for (Size lane = 0; lane < lanes; ++lane) {
            rows[lane] = batch.weights[order] + item(first + lane, tracks).span * length;
          }
          T* weights = unit->cell(order).weights();
          for (Size k = 0; k < length; ++k) {
            for (Size lane = 0; lane < lanes; ++lane) *weights++ = rows[lane][k];
          }
        }
        unit->forward(own.benches, needed, [&](int order, Size t, T* input) {
          load(own, batch, first, order, t, input);
        });
        own.benches.packs.store(own.benches.result.data(), spd::Form::vector, count,
                                own.items.data());
        for (Size lane = 0; lane < count; ++lane) {
          const auto [span, track] = item(first + lane, tracks);
          std::copy_n(&own.items[lane * width], width, features + (track * spans_ + span) * width);
        }
      });
  if (recording) recorded_ = tracks;
}

template <class T>
void Network<T>::backward(const T* by_features, std::array<T*, 2> gradients, Execution& execution) {
  const Size lanes = lane_count<T>(), tracks = recorded_, items = spans_ * tracks;
  const Size width = this->width();
  if (lanes != tape_lanes_) throw std::logic_error("the instruction set changed between passes");
  recorded_ = 0;
  for_each_step<Workspace>(
      execution, std::ssize(tape_), pack_nanoseconds(), *this, [&](Workspace& own, Size pack) {
        for (Size lane = 0; lane < lanes; ++lane) {
          const auto [span, track] = item(pack * lanes + lane, tracks);
          std::copy_n(by_features + (track * spans_ + span) * width, width,
                      &own.items[lane * width]);
        }
        own.benches.packs.load_vectors(contiguous(own.items.data(), lanes, 1, width), 0,
                                       own.benches.result.data());
        tape_[pack]->backward(own.benches);
      });
  // Summed in the items' order, so that the threads cannot change the rounding.
  for (int order : {0, 1}) {
    for (Size index = 0; orders_.cells[order] && index < items; ++index) {
      const Size length = orders_.cells[order]->weights();
      const T* lane = tape_[index / lanes]->cell(order).gradient() + index % lanes;
      T* sum = gradients[order] + index / tracks * length;
      for (Size k = 0; k < length; ++k) sum[k] += lane[k * lanes];
    }
  }
}

template class Network<float>;
template class Network<double>;

}  // namespace poseseek::sru
