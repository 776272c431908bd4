// pleach._core: the library's functions with plain arguments. The package gives them their face.
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>

#include <pleach/attribution/display/text.hpp>
#include <pleach/attribution/regression.hpp>
#include <pleach/exec/process.hpp>
#include <pleach/gate/accuracy_gate.hpp>
#include <pleach/io/profile_file.hpp>
#include <pleach/io/tables/game_table.hpp>
#include <pleach/report/html.hpp>
#include <span>

#include "asking.hpp"
#include "campaign.hpp"
#include "listed.hpp"
#include "referee.hpp"
#include "shapes.hpp"
#include "study.hpp"

namespace python {
namespace {

using namespace nb::literals;
using path = std::filesystem::path;
using released = nb::call_guard<nb::gil_scoped_release>;
template <class Number>
using array = nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void add_runs(nb::module_& m) {
  nb::class_<pleach::failure>(m, "Failure")
      .def(nb::init<>())
      .def_rw("message", &pleach::failure::message)
      .def_rw("log", &pleach::failure::log)
      .def_rw("signal", &pleach::failure::signal)
      .def_rw("timed_out", &pleach::failure::timed_out);
  nb::class_<pleach::sample>(m, "Sample")
      .def(nb::init<>())
      .def_rw("figure", &pleach::sample::figure)
      .def_rw("metrics", &pleach::sample::metrics)
      .def_rw("parts", &pleach::sample::parts)
      .def_rw("failure", &pleach::sample::failure)
      .def_rw("cut_off", &pleach::sample::cut_off)
      .def_rw("gate", &pleach::sample::gate);
  nb::class_<pleach::check_result>(m, "Verdict")
      .def(nb::init<>())
      .def_rw("gate", &pleach::check_result::gate)
      .def_rw("failure", &pleach::check_result::failure)
      .def_rw("sample", &pleach::check_result::sample);
  m.def("read_sample",
        [](const std::string& json, const std::string& name, std::vector<std::string> metrics) {
          return or_raise(pleach::read_sample(json, {.name = name, .metrics = std::move(metrics)}));
        });
}

void add_searches(nb::module_& m) {
  nb::class_<campaign>(m, "Campaign")
      .def(
          nb::init<const std::string&, const path&, const std::optional<path>&, bool, nb::object>(),
          "spec"_a, "dir"_a, "knowledge_dir"_a.none(), "lasting"_a, "say"_a)
      .def("baseline", &campaign::baseline)
      .def("take_warnings", &campaign::take_warnings)
      .def("run", &campaign::run)
      .def("credit", &campaign::credit)
      .def("tradeoff", &campaign::tradeoff)
      .def("trials", &campaign::trials)
      .def("close", &campaign::close);
  nb::class_<asking>(m, "Asking")
      .def(nb::init<const std::string&>())
      .def("warnings", &asking::warnings)
      .def("ask", &asking::ask)
      .def("complete", &asking::complete)
      .def("tell", &asking::tell, "settings"_a, "performance"_a.none(), "error"_a)
      .def("believed", &asking::believed);
  nb::class_<listed_search>(m, "Listed")
      .def(nb::init<const nb::list&, std::vector<double>>())
      .def("ask", &listed_search::ask)
      .def("tell", &listed_search::tell, "row"_a, "performance"_a.none(), "error"_a);
  m.def(
      "write_report",
      [](const path& dir, const path& to) {
        return or_raise(pleach::write_report(dir, {.html = to}));
      },
      released());
}

pleach::gate_report gate_numbers(const array<double>& actual, const array<double>& reference,
                                 const std::string& held_in,
                                 const std::optional<std::string>& precision,
                                 const std::map<std::string, double>& limits) {
  const auto limit = [&](const char* name) {
    return limits.contains(name) ? std::optional(limits.at(name)) : std::nullopt;
  };
  const pleach::numerical_gate gate{
      .absolute = limit("absolute"),
      .of_scale = limit("of_scale"),
      .relative = limit("relative"),
      .mean_rel_l1 = limit("mean_rel_l1"),
      .bias = limit("bias"),
      .pearson = limit("pearson"),
      .cosine = limit("cosine"),
      .precision = pleach::detail::precision_named(precision.value_or(""))};
  return gate(std::span(actual.data(), actual.size()),
              std::span(reference.data(), reference.size()),
              pleach::detail::precision_named(held_in).value_or(pleach::precision::exact));
}

void add_gates(nb::module_& m) {
  nb::class_<pleach::gate_report>(m, "Gate")
      .def(nb::init<>())
      .def_rw("passed", &pleach::gate_report::pass)
      .def_rw("reason", &pleach::gate_report::reason)
      .def("agreement", [](const pleach::gate_report& report) -> pleach::metrics {
        if (!report.agreement) return {};
        const pleach::detail::agreement& a = *report.agreement;
        return {
            {"max_abs", a.max_abs}, {"max_rel", a.max_rel},       {"mean_rel_l1", a.mean_rel_l1},
            {"bias", a.bias},       {"scale_bias", a.scale_bias}, {"pearson", a.pearson},
            {"cosine", a.cosine}};
      });
  m.def("numerical_gate", &gate_numbers, "actual"_a, "reference"_a, "held_in"_a,
        "precision"_a.none(), "limits"_a);
  m.def(
      "accuracy_gate",
      [](const std::string& name, double tolerance, const std::optional<std::string>& goal,
         double score, double baseline) {
        pleach::accuracy_gate gate{.tolerance = tolerance, .name = name};
        if (goal) gate.goal = goal == "max" ? pleach::goal::max : pleach::goal::min;
        return gate(score, baseline);
      },
      "name"_a, "tolerance"_a, "goal"_a.none(), "score"_a, "baseline"_a);
  m.def("says_more_is_better",
        [](const std::string& name) { return pleach::accuracy_gate::goal_of(name).has_value(); });
}

/// The players, the attribution as JSON and as text, and the table's warnings.
nb::tuple attribute_table(const path& file, const std::vector<std::string>& players,
                          const std::string& value, const std::string& unit, bool simultaneous) {
  const auto table = or_raise(pleach::detail::read_game_table_with(
      file, {.players = players, .value = value, .unit = unit}));
  if (table.games.size() > 1)
    throw refusal("it has several groups; pass the rows of one at a time");
  const auto found = [&] {
    const nb::gil_scoped_release unlocked;
    return or_raise(pleach::attribute(table.games[0], {.simultaneous = simultaneous}));
  }();
  return nb::make_tuple(table.games[0].players, json_text(found),
                        pleach::detail::attribution_text(found), table.warnings);
}

/// As JSON, and as text.
std::pair<std::string, std::string> attribute(std::vector<std::string> players,
                                              const array<std::uint64_t>& coalitions,
                                              const array<double>& values,
                                              const std::vector<std::size_t>& units,
                                              bool simultaneous) {
  const nb::gil_scoped_release unlocked;
  pleach::observed_game game{.players = std::move(players)};
  for (std::size_t i = 0; i < std::min(coalitions.size(), values.size()); ++i) {
    game.observations.push_back({.members = coalitions(i), .value = values(i)});
    if (i < units.size()) game.observations.back().unit = units[i];
  }
  const auto found = or_raise(pleach::attribute(game, {.simultaneous = simultaneous}));
  return {json_text(found), pleach::detail::attribution_text(found)};
}

/// The kernels and the warnings.
nb::tuple read_profile(const path& file) {
  const pleach::kernel_times times = [&] {
    const nb::gil_scoped_release unlocked;
    return or_raise(pleach::read_profile_file(file));
  }();
  nb::list kernels;
  for (const pleach::kernel_times::kernel& k : times.kernels)
    kernels.append(nb::make_tuple(text(k.name), k.calls, k.total_ns, k.share));
  nb::list warnings;
  for (const std::string& line : times.warnings) warnings.append(text(line));
  return nb::make_tuple(kernels, warnings);
}

double score(double gain, double cost, double accuracy_risk, double crash_risk, double urgency,
             std::size_t total_trials, std::size_t category_trials, double exploration) {
  return pleach::ucb_heuristic{.exploration = exploration}(
      {.gain = gain, .cost = cost, .accuracy_risk = accuracy_risk, .crash_risk = crash_risk},
      {.urgency = urgency, .total_trials = total_trials, .category_trials = category_trials});
}

void define(nb::module_& m) {
  const nb::exception<refusal> error(m, "Error", PyExc_ValueError);
  add_gates(m);
  add_runs(m);
  add_searches(m);
  add_tables(m);
  add_studies(m);
  m.def("compare", &compare, "spec"_a, "base"_a, "candidate"_a, "commits"_a, "dir"_a.none());
  m.def("attribute", &attribute);
  m.def("attribute_table", &attribute_table);
  m.def("redact",
        [](const std::string& words) { return text(pleach::detail::without_secrets(words)); });
  m.def("read_profile", &read_profile);
  m.def("score", &score);
}

}  // namespace
}  // namespace python

NB_MODULE(_core, m) { python::define(m); }  // NOLINT(performance-unnecessary-value-param)
