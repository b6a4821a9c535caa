// SRU-HOS-NET from the first-order statistics to the representation, on batches and threads.
//
// A track is one finger of one clip, and an item is one sub-sequence of one track. Items fill the
// lanes by sub-sequence and then by track, so a pack's lanes mostly have the same length, and even
// one clip fills its packs. An item's result depends on neither its batch nor the threads.
#pragma once

#include <vector>

#include "core/parallel.hpp"
#include "core/sru/unit.hpp"

namespace poseseek::sru {

// The frames [first, stop) behind a step. The first order reads only the last of them.
struct Window {
  Size first, stop;
};
// The steps of each sub-sequence, for one order.
using Timetable = std::vector<std::vector<Window>>;

// Contiguous arrays.
template <class T>
struct Batch {
  Size tracks, frames;
  const T* embeddings;              // h1: (tracks, frames, n1, n1)
  const T* logarithms;              // vl(h1): (tracks, frames, n2)
  std::array<const T*, 2> weights;  // (sub-sequences, CellShape::weights())
};

template <class T>
class Network {
 public:
  Network(const Orders& orders, std::array<Timetable, 2> timetables);

  const Orders& orders() const { return orders_; }
  Size spans() const { return spans_; }
  Size width() const { return spd::triangle_size(orders_.result_order()); }
  // The tracks of the forward pass that awaits its backward pass, or 0.
  Size recorded() const { return recorded_; }

  // Writes (tracks, sub-sequences, width). A recording keeps its memory for the next one.
  void forward(const Batch<T>& batch, bool recording, T* features, Execution& execution);
  // From the gradient by the recorded features to those by the weights, which are added to.
  void backward(const T* by_features, std::array<T*, 2> gradients, Execution& execution);

 private:
  struct Workspace;
  struct Item {
    Size span, track;
  };
  // Lanes past the last item repeat it.
  Item item(Size index, Size tracks) const;
  typename Unit<T>::Steps steps(Size first, Size count, Size tracks) const;
  void load(Workspace& own, const Batch<T>& batch, Size first, int order, Size t, T* input) const;
  double pack_nanoseconds() const;

  Orders orders_;
  std::array<Timetable, 2> timetables_;
  Size spans_, recorded_ = 0;
  std::vector<std::optional<Unit<T>>> tape_;
  Size tape_tracks_ = 0, tape_lanes_ = 0;
};

}  // namespace poseseek::sru
