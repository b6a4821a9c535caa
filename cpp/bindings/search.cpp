#include "bindings/search.hpp"
#include "core/glitches.hpp"

#include "core/search/shortlist.hpp"

namespace poseseek::bindings {
namespace {

using PlanParts = std::pair<DescriptorPointer, std::vector<PatternPointer>>;

// A Ranking that keeps its arrays alive.
class HeldRanking {
 public:
  HeldRanking(const std::vector<PlanParts>& plans, const py::list& arrays,
              const std::vector<Size>& plan_of)
      : arrays_(arrays), recordings_(listed(plan_of)), ranking_(converted(plans), recordings_) {}

  // The recordings of one shard.
  HeldRanking(const PlanParts& plan, const py::array& joints, const Contiguous<Size>& extents,
              const Contiguous<float>& bounds, double limit)
      : arrays_(py::make_tuple(joints, bounds)),
        recordings_(cut(joints_of(joints), pairs_of<Extent>(extents))),
        ranking_(converted({plan}), recordings_, span_of(bounds), limit) {}

  // The recordings that a shortlist touches, in the order of its `recordings`.
  HeldRanking(const PlanParts& plan, const py::list& shards, const Shortlist& shortlist)
      : arrays_(shards),
        recordings_(touched(shortlist)),
        ranking_(converted({plan}), recordings_, shortlist.stretches()) {}

  Array<Size> frames_read() const {
    const auto read = ranking_.frames_read();
    return Array<Size>({std::ssize(read), Size{3}}, reinterpret_cast<const Size*>(read.data()));
  }

  py::list take(Size count, double max_distance, int threads, const py::object& progress) {
    std::vector<Window> windows;
    try {
      windows = run_released(
          threads,
          [&](Execution& execution) { return ranking_.take(count, max_distance, execution); },
          progress);
    } catch (const RecordingOverflow& error) {
      py::set_error(PyExc_OverflowError, py::int_(error.recording));
      throw py::error_already_set();
    }
    py::list matches;
    for (const Window& w : windows) {
      matches.append(py::make_tuple(w.distance, w.recording, w.start, w.stop, w.pattern,
                                    has_gap(recordings_[w.recording].joints, w.start, w.stop)));
    }
    return matches;
  }

 private:
  static std::vector<Plan> converted(const std::vector<PlanParts>& parts) {
    std::vector<Plan> plans;
    for (const auto& [descriptor, patterns] : parts) {
      plans.push_back({descriptor, {patterns.begin(), patterns.end()}});
    }
    return plans;
  }

  static std::vector<Recording> cut(const Joints& joints, const std::vector<Extent>& extents) {
    check_extents(extents, joints);
    std::vector<Recording> all;
    all.reserve(extents.size());
    for (const Extent& extent : extents)
      all.push_back({recording_at(joints, extent), 0, extent.first});
    return all;
  }

  std::vector<Recording> listed(const std::vector<Size>& plan_of) const {
    std::vector<Recording> all;
    for (std::size_t at = 0; at < arrays_.size(); ++at) {
      all.push_back({joints_of(arrays_[at]), plan_of.at(at)});
    }
    return all;
  }

  std::vector<Recording> touched(const Shortlist& shortlist) const {
    std::vector<Joints> shards;
    for (const py::handle& array : arrays_) shards.push_back(joints_of(array));
    std::vector<Recording> all;
    for (const Shortlist::Place& place : shortlist.recordings()) {
      check_extents({&place.extent, 1}, shards.at(place.shard));
      all.push_back({recording_at(shards[place.shard], place.extent), 0});
    }
    return all;
  }

  py::tuple arrays_;
  std::vector<Recording> recordings_;
  Ranking ranking_;
};

const Topic topic("search", [](py::module_& module) {
  module.def(
      "has_gap",
      [](const py::handle& array) {
        const Joints joints = joints_of(array);
        return has_gap(joints, 0, frame_count(joints));
      },
      "joints"_a);

  module.def(
      "glitches",
      [](const py::handle& array) {
        const std::vector<bool> flags =
            std::visit([](const auto& frames) { return find_glitches(frames); }, joints_of(array));
        std::vector<Size> points;
        for (Size at = 0; at < std::ssize(flags); ++at) {
          if (flags[at]) points.push_back(at);
        }
        return points;
      },
      "joints"_a);

  py::class_<HeldRanking>(module, "Ranking")
      .def(py::init<const std::vector<PlanParts>&, const py::list&, const std::vector<Size>&>(),
           "plans"_a, "recordings"_a, "plan_of"_a)
      .def(py::init<const PlanParts&, const py::array&, const Contiguous<Size>&,
                    const Contiguous<float>&, double>(),
           "plan"_a, "joints"_a, "extents"_a, "bounds"_a, "limit"_a)
      .def(py::init<const PlanParts&, const py::list&, const Shortlist&>(), "plan"_a, "shards"_a,
           "shortlist"_a)
      .def("frames_read", &HeldRanking::frames_read)
      .def("take", &HeldRanking::take, "count"_a, "max_distance"_a, "threads"_a, "progress"_a);
});

}  // namespace
}  // namespace poseseek::bindings
