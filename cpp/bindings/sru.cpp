#include "bindings/common.hpp"
#include "core/sru/network.hpp"

namespace poseseek::bindings {
namespace {

using namespace sru;

// A cell's order of matrix, its floor, and each sub-sequence's windows.
using Plan = std::tuple<Size, double, std::vector<std::vector<std::pair<Size, Size>>>>;

void require(bool condition, const char* rule) {
  if (!condition) throw py::value_error(rule);
}

bool has_shape(const py::array& array, std::initializer_list<Size> shape) {
  return std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim());
}

// Not for use by two threads at once while it records.
template <class T>
class BoundNetwork {
 public:
  BoundNetwork(Size frames, const std::array<std::optional<Plan>, 2>& plans)
      : frames_(frames), network_(build(frames, plans)) {}

  Contiguous<T> forward(const Contiguous<T>& embeddings, const Contiguous<T>& logarithms,
                        const std::array<Contiguous<T>, 2>& weights, bool recording, int threads) {
    const auto& cells = network_.orders().cells;
    require(embeddings.ndim() == 4, "the embeddings must have 4 axes");
    const Size tracks = embeddings.shape(0), spans = network_.spans();
    require(!cells[0] || has_shape(embeddings, {tracks, frames_, cells[0]->n, cells[0]->n}),
            "the embeddings must be (tracks, frames, n, n)");
    require(!cells[1] || has_shape(logarithms, {tracks, frames_, cells[1]->n}),
            "the logarithms must be (tracks, frames, n)");
    for (int order : {0, 1}) {
      require(!cells[order] || has_shape(weights[order], {spans, cells[order]->weights()}),
              "the weights must have a row for each sub-sequence");
    }
    Contiguous<T> features({tracks, spans, network_.width()});
    const Batch<T> batch{tracks,
                         frames_,
                         embeddings.data(),
                         logarithms.data(),
                         {weights[0].data(), weights[1].data()}};
    T* data = features.mutable_data();
    run_released(threads, [&](Execution& execution) {
      network_.forward(batch, recording, data, execution);
    });
    return features;
  }

  std::array<Contiguous<T>, 2> backward(const Contiguous<T>& by_features, int threads) {
    require(network_.recorded() > 0, "each backward pass needs a recorded forward pass");
    require(has_shape(by_features, {network_.recorded(), network_.spans(), network_.width()}),
            "the gradient must have the shape of the recorded features");
    std::array<Contiguous<T>, 2> gradients;
    std::array<T*, 2> data{};
    for (int order : {0, 1}) {
      const auto& cell = network_.orders().cells[order];
      gradients[order] = Contiguous<T>({network_.spans(), cell ? cell->weights() : 0});
      data[order] = gradients[order].mutable_data();
      std::fill_n(data[order], gradients[order].size(), T{0});
    }
    run_released(threads, [&](Execution& execution) {
      network_.backward(by_features.data(), data, execution);
    });
    return gradients;
  }

 private:
  static Network<T> build(Size frames, const std::array<std::optional<Plan>, 2>& plans) {
    Orders orders;
    std::array<Timetable, 2> timetables;
    for (int order : {0, 1}) {
      if (!plans[order]) continue;
      const auto& [n, floor, spans] = *plans[order];
      require(n > 0 && floor > 0 && !spans.empty(), "a cell needs an order, a floor and steps");
      CellShape& shape = orders.cells[order].emplace(CellShape{n, 0, floor});
      for (const auto& windows : spans) {
        require(!windows.empty(), "a sub-sequence needs a step");
        shape.most_steps = std::max(shape.most_steps, std::ssize(windows));
        auto& steps = timetables[order].emplace_back();
        for (const auto& [first, stop] : windows) {
          require(0 <= first && first < stop && stop <= frames, "a window must lie in the frames");
          steps.push_back({first, stop});
        }
      }
    }
    require(plans[0] || plans[1], "the network needs a cell");
    require(!orders.joined() || (timetables[0].size() == timetables[1].size() &&
                                 orders.cells[1]->n == spd::triangle_size(orders.cells[0]->n)),
            "the two cells must fit each other");
    return {orders, std::move(timetables)};
  }

  Size frames_;
  Network<T> network_;
};

template <class T>
void bind(py::module_& module, const char* name) {
  py::class_<BoundNetwork<T>>(module, name)
      .def(py::init<Size, const std::array<std::optional<Plan>, 2>&>())
      .def("forward", &BoundNetwork<T>::forward)
      .def("backward", &BoundNetwork<T>::backward);
}

const Topic topic("sru", [](py::module_& module) {
  bind<float>(module, "Single");
  bind<double>(module, "Double");
});

}  // namespace
}  // namespace poseseek::bindings
