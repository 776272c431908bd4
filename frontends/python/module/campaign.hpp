// A spec's campaign, with Python functions as its target.
#pragma once

#include <atomic>
#include <cmath>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <map>
#include <optional>
#include <pleach/report/credit_text.hpp>
#include <pleach/report/json.hpp>
#include <pleach/report/terminal.hpp>
#include <pleach/spec/read_spec.hpp>
#include <pleach/spec/spec_run.hpp>
#include <string>
#include <utility>
#include <vector>

#include "values.hpp"

namespace python {

/// The engine runs without the GIL, and must not see a Python exception.
class callbacks {
 public:
  /// Calls `into_python` with the GIL. What it raises cancels the campaign: Ctrl-C quietly, and
  /// anything else to be raised again by `finish`.
  template <class Call>
  void operator()(Call into_python) {
    const nb::gil_scoped_acquire held;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      into_python();
    } catch (const nb::python_error& raised) {
      cancelled = true;
      if (!raised.matches(PyExc_KeyboardInterrupt)) raised_ = std::current_exception();
    }
  }

  /// `sleep`, after which Ctrl-C is noticed.
  std::function<void(double)> heeding_signals(std::function<void(double)> sleep) {
    return [this, sleep = std::move(sleep)](double seconds) {
      sleep(seconds);
      (*this)([] {});
    };
  }

  void finish() {
    if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
  }

  std::atomic<bool> cancelled{false};

 private:
  std::exception_ptr raised_;
};

/// The C++ side of `_target.Target`.
struct target {
  nb::handle functions;
  callbacks& calls;
  const pleach::space& whole_space;

  [[nodiscard]] pleach::sample measure(const pleach::state& s, std::uint64_t /*seed*/,
                                       pleach::deadline by) const {
    pleach::sample taken{.failure = interrupted()};
    calls([&] { taken = nb::cast<pleach::sample>(ask("measure", s, by.seconds)); });
    return taken;
  }

  [[nodiscard]] pleach::check_result check(const pleach::state& s) const {
    return verdict("check", s);
  }
  [[nodiscard]] pleach::check_result check_held_out(const pleach::state& s) const {
    return verdict("check_held_out", s);
  }

  pleach::result<pleach::profile> profile(const pleach::state& s) const {
    pleach::result<pleach::profile> found = pleach::error{"cancelled"};
    calls([&] {
      const nb::object answer = ask("profile", s);
      if (nb::isinstance<pleach::failure>(answer)) {
        found = pleach::error{nb::cast<pleach::failure>(answer).message};
        return;
      }
      std::vector<pleach::bottleneck> times;
      for (const auto& [name, time] : nb::cast<std::map<std::string, double>>(answer))
        times.push_back({.name = name, .share = time});
      found = pleach::profile(times);
    });
    return found;
  }

  /// A subset of the best state's changes can break a constraint that spans groups.
  [[nodiscard]] std::optional<pleach::failure> build(const pleach::state& s) const {
    const auto valid = whole_space.complete(s.settings());
    return valid ? std::nullopt : std::optional(pleach::failure{.message = valid.error().message});
  }

 private:
  static pleach::failure interrupted() { return {.message = "cancelled", .machine_fault = true}; }

  template <class... More>
  nb::object ask(const char* function, const pleach::state& s, More... more) const {
    return functions.attr(function)(to_python(s.settings()), more...);
  }

  [[nodiscard]] pleach::check_result verdict(const char* function, const pleach::state& s) const {
    pleach::check_result found = interrupted();
    calls([&] { found = nb::cast<pleach::check_result>(ask(function, s)); });
    return found;
  }
};

class campaign {
 public:
  /// `say` gets each line of progress.
  campaign(const std::string& spec_text, const std::filesystem::path& dir,
           const std::optional<std::filesystem::path>& knowledge_dir, bool lasting, nb::object say)
      : spec_(or_raise(pleach::detail::parse_search(spec_text))), dir_(dir), say_(std::move(say)) {
    spec_.options.host.cancel = &calls_.cancelled;
    spec_.options.host.sleep = calls_.heeding_signals(spec_.options.host.sleep);
    run_.emplace(or_raise(pleach::spec_run::open(spec_, dir, knowledge_dir, {.sync = lasting})));
    run_->search().observe(
        pleach::progress{[this](const std::string& line) { calls_([&] { say_(text(line)); }); }});
  }

  [[nodiscard]] nb::dict baseline() const { return to_python(spec_.baseline); }
  std::vector<std::string> take_warnings() { return run_.value().take_warnings(); }

  /// Returns the summary as JSON, and as text.
  std::pair<std::string, std::string> run(nb::handle functions) {
    const pleach::summary found = drive(functions, [&](target& t) { return run_.value().run(t); });
    return {json_text(found), summary_text(found)};
  }

  /// The same for the credit.
  std::pair<std::string, std::string> credit(nb::handle functions) {
    const pleach::credit found = drive(
        functions, [&](target& t) { return run_.value().measure_credit(t, spec_.credit.value()); });
    return {json_text(found), credit_text(found)};
  }

  /// As JSON.
  std::string tradeoff(nb::handle functions) {
    return json_text(drive(functions, [&](target& t) {
      return run_.value().measure_tradeoff(t, spec_.tradeoff.value());
    }));
  }

  /// Each as the keywords of a `Trial`.
  nb::list trials() {
    const pleach::tree& tree = run_.value().search().tree();
    std::map<pleach::node_id, std::string> logs = failure_logs();
    std::map<pleach::node_id, pleach::metrics> used;
    for (const pleach::detail::usage& u : tree.usages())
      used[u.node].insert(u.used.begin(), u.used.end());
    nb::list all;
    for (const pleach::node& n : tree) {
      if (n.id == pleach::tree::root) continue;
      nb::dict trial;
      trial["number"] = n.id;
      trial["config"] = to_python(tree.state_of(n.id).settings());
      trial["status"] = std::string(name(n.status));
      trial["cause"] = std::string(name(n.diagnosis.cause));
      trial["finding"] = text(n.diagnosis.finding);
      trial["speedup"] = n.speedup ? nb::cast(std::exp(tree[n.parent].level) * n.speedup->value)
                                   : nb::object(nb::none());
      trial["metrics"] = n.metrics;
      trial["used"] = used[n.id];
      trial["traceback"] = text(logs[n.id]);
      all.append(trial);
    }
    return all;
  }

  /// Unlocks the run's folder, without waiting for Python to collect this.
  void close() { run_.reset(); }

 private:
  template <class Work>
  auto drive(nb::handle functions, Work work) -> decltype(or_raise(work(std::declval<target&>()))) {
    target bound{.functions = functions, .calls = calls_, .whole_space = spec_.space};
    auto outcome = [&] {
      const nb::gil_scoped_release released;
      return work(bound);
    }();
    calls_.finish();
    return or_raise(std::move(outcome));
  }

  /// From the journal, so that those of earlier processes are there too.
  [[nodiscard]] std::map<pleach::node_id, std::string> failure_logs() const {
    std::map<pleach::node_id, std::string> logs;
    or_raise(pleach::journal::read(dir_ / "journal.jsonl", [&](const pleach::event& e) {
      const auto* told = std::get_if<pleach::events::told>(&e.body);
      if (told != nullptr && told->result.failure && !told->result.reference_failed)
        logs[told->node] = told->result.failure->log;
      return pleach::result<>();
    }));
    return logs;
  }

  pleach::spec spec_;
  std::filesystem::path dir_;
  nb::object say_;
  callbacks calls_;
  std::optional<pleach::spec_run> run_;
};

}  // namespace python
