#include "bindings/search.hpp"
#include "core/glitches.hpp"

#include "core/search/judge.hpp"
#include "core/search/shortlist.hpp"

namespace poseseek::bindings {
namespace {

using PlanParts = std::pair<DescriptorPointer, std::vector<PatternPointer>>;

// As run_released. A recording that overflows raises an OverflowError that holds its number.
template <class Work>
auto run_search(int threads, const py::object& progress, Work work) {
  try {
    return run_released(threads, work, progress);
  } catch (const RecordingOverflow& error) {
    py::set_error(PyExc_OverflowError, py::int_(error.recording));
    throw py::error_already_set();
  }
}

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
    const auto work = [&](Execution& execution) {
      return ranking_.take(count, max_distance, execution);
    };
    py::list windows;
    for (const Window& w : run_search(threads, progress, work)) {
      windows.append(py::make_tuple(w.distance, w.recording, w.start, w.stop, w.pattern));
    }
    return windows;
  }

  Judge judge(Judge::CriteriaAt criteria_at, double least_probability) {
    return {ranking_, recordings_, std::move(criteria_at), least_probability};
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

// A Judge that asks Python for its criteria, and keeps them alive.
class HeldJudge {
 public:
  HeldJudge(HeldRanking& ranking, py::function criteria_at, double least_probability)
      : criteria_at_(std::move(criteria_at)),
        judge_(ranking.judge(std::bind_front(&HeldJudge::ask, this), least_probability)) {}

  py::list take(Size count, double max_distance, int threads, const py::object& progress) {
    const auto work = [&](Execution& execution) {
      return judge_.take(count, max_distance, execution);
    };
    py::list matches;
    for (const auto& [w, variant, coverage, probability] : run_search(threads, progress, work)) {
      matches.append(py::make_tuple(w.recording, w.start, w.stop, w.distance,
                                    variant->speed(w.stop - w.start), coverage,
                                    variant->is_mirrored(), variant->label(), probability));
    }
    return matches;
  }

  const Judge& judge() const { return judge_; }

 private:
  const Criteria& ask(Size recording) {
    const py::gil_scoped_acquire held;
    return criteria_.emplace_back(criteria_at_(recording)).cast<const Criteria&>();
  }

  py::function criteria_at_;
  std::vector<py::object> criteria_;
  Judge judge_;
};

const Topic topic("search", [](py::module_& module) {
  module.def(
      "has_gap", [](const py::handle& array) { return has_gap(joints_of(array)); }, "joints"_a);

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

  py::class_<HeldJudge>(module, "Judge")
      .def(py::init<HeldRanking&, py::function, double>(), py::keep_alive<1, 2>(), "ranking"_a,
           "criteria_at"_a, "least_probability"_a)
      .def("take", &HeldJudge::take, "count"_a, "max_distance"_a, "threads"_a, "progress"_a)
      .def(
          "limit",
          [](const HeldJudge& held, Size recording, Size example, double probability) {
            return held.judge().limit(recording, example, probability);
          },
          "recording"_a, "example"_a, "probability"_a)
      .def_property_readonly("windows_taken",
                             [](const HeldJudge& held) { return held.judge().windows_taken(); })
      .def_property_readonly("sampled",
                             [](const HeldJudge& held) { return held.judge().sampled(); });
});

}  // namespace
}  // namespace poseseek::bindings
