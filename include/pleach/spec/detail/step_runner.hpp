// Running a spec's commands for one state.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <pleach/exec/processes/http.hpp>
#include <pleach/exec/processes/line_worker.hpp>
#include <pleach/exec/processes/server.hpp>
#include <pleach/exec/processes/supervisor.hpp>
#include <pleach/exec/sandbox/sandbox.hpp>
#include <pleach/spec/detail/result_file.hpp>
#include <pleach/spec/detail/routine_lines.hpp>
#include <pleach/spec/spec.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

/// The words that each parameter's placeholder stands for.
inline bindings parameter_words(const configuration& settings, const spellings& spelt) {
  bindings values;
  for (const setting& each : settings) {
    std::vector<std::string>& words = values[each.name];
    if (each.value.is_none()) continue;
    words = {each.value.text()};
    if (const auto named = spelt.find(each.name); named != spelt.end()) {
      if (const auto found = named->second.find(words[0]); found != named->second.end())
        words = found->second.words;
    }
  }
  return values;
}

/// What a `reporting_command` left.
struct step_report {
  process_result ran{};
  std::string log{};
  std::optional<result_file> file{};  ///< Written by this run; none for standard output.

  /// Call it once: the text may be large, and is not copied.
  result<std::string> take_text() {
    if (!file) return std::move(ran.out);
    auto text = file->new_text();
    PLEACH_DETAIL_TRY(text);
    return secrets::all().redact(std::move(*text));
  }

  /// For output that makes no sense.
  [[nodiscard]] failure complaint(const std::string& step, const error& why) const {
    return {.message = why.at(step).message, .log = log};
  }
};

/// What all steps of a run share.
struct step_context {
  const spec& source;
  routine_lines routine;
  std::optional<detail::sandbox> sandbox{};
  std::vector<line_worker> workers =
      std::vector<line_worker>(source.commands.slots.size());  ///< By slot.
};

class step_runner {
 public:
  /// `common` has the owner and the test for cancellation.
  step_runner(step_context& context, const state& s, const std::filesystem::path& dir,
              std::size_t slot, std::uint64_t seed, process_options common)
      : context_(context),
        c_(context.source.commands),
        slot_(c_.slots[slot]),
        worker_(context.workers[slot]),
        settings_(s.settings()),
        dir_(dir),
        is_baseline_(s.hash() == 0),
        how_(std::move(common)),
        values_(parameter_words(settings_, c_.spelt)) {
    const spec& source = context.source;
    port_ = slot_.port ? *slot_.port : c_.serve ? free_port().value_or(0) : std::uint16_t{0};
    values_.insert({{"dir", {dir.string()}},
                    {"spec_dir", {source.folder.string()}},
                    {"slot", {std::to_string(slot)}},
                    {"port", {std::to_string(port_)}},
                    // It fits any int, and seeds that are neighbours stay apart.
                    {"seed", {std::to_string((seed ^ (seed >> 33U)) & 0x7fff'ffffU)}}});
    how_.dir = c_.copies() ? dir : source.sources;
    how_.timeout_s = c_.timeout_s;
    constexpr double max_memory_mb = 1e12;  // in bytes, it still fits 64 bits
    if (c_.memory_mb)
      how_.memory_bytes = static_cast<std::size_t>(std::min(*c_.memory_mb, max_memory_mb) * 0x1p20);
    how_.env = expand(slot_.env, values_);
    how_.env.merge(expand(c_.env, values_));
    how_.env.emplace("PWD", how_.dir.string());
  }

  [[nodiscard]] const command_set& commands() const noexcept { return c_; }
  /// A deadline can only shorten the spec's timeout.
  [[nodiscard]] process_options options(std::optional<double> deadline_s = {}) const {
    process_options how = how_;
    how.timeout_s = std::min(how.timeout_s, deadline_s.value_or(how.timeout_s));
    return how;
  }

  process_result run(const std::string& step, const command_template& command,
                     const process_options& how) const {
    return explained(step, run_process(argv(command), confined(how)));
  }

  /// Whether the slot's worker is up, and can run this state.
  [[nodiscard]] bool has_worker() const { return worker_.serves(worker_purpose()); }
  void stop_worker() const { worker_.stop(); }

  /// Sends the state to the slot's worker, after starting one if there is none that can run it.
  step_report ask_worker(std::optional<double> deadline_s,
                         const std::function<bool(std::string_view)>& is_answer) const {
    line_worker::reply said;
    if (!has_worker())
      said.ran.failure = worker_.start(argv(c_.measure.command), confined(how_), worker_purpose());
    if (!said.ran.failure)
      said =
          worker_.ask(context_.source.json_text(settings_) + "\n", options(deadline_s), is_answer);
    step_report r{.ran = explained("worker", std::move(said.ran))};
    r.log = log_for_complaints(r.ran);
    r.ran.out = secrets::all().redact(std::move(said.answer));
    return r;
  }

  /// What the latest run of the benchmark printed, or wrote to its file.
  [[nodiscard]] std::string& timed_output() const noexcept { return timed_output_; }

  [[nodiscard]] bool is_rate() const { return context_.source.options.goal == goal::max; }

  /// Confined code could point a link at any file of the user's.
  [[nodiscard]] bool escapes(const std::filesystem::path& file) const {
    return context_.sandbox && *full_path(file).lexically_relative(full_path(dir_)).begin() == "..";
  }

  /// Where a command writes the file of this name.
  [[nodiscard]] std::filesystem::path path_of(const std::string& file) const {
    return how_.dir / join(expand({{file}}, values_), " ");
  }

  step_report report(const std::string& step, const reporting_command& source,
                     std::optional<double> deadline_s = {}) const {
    step_report r;
    const std::filesystem::path file = path_of(source.file);
    if (!source.file.empty() && !escapes(file)) r.file.emplace(file);
    process_options how = options(deadline_s);
    how.log_bytes = 64U << 20U;
    r.ran = run(step, source.command, how);
    if (r.ran.failure) return r;
    r.log = log_for_complaints(r.ran);
    if (!source.file.empty() && (!r.file || escapes(file) || !r.file->was_written()))
      r.ran.failure =
          r.complaint(step, {"it wrote no result to " + quote(file.filename().string())});
    return r;
  }

  result<http_response> ask(const std::string& path, std::string body, double timeout_s) const {
    auto answer = http_exchange({.url = fmt::format("http://127.0.0.1:{}{}", port_, path),
                                 .body = std::move(body),
                                 .timeout_s = timeout_s,
                                 .cancelled = how_.cancelled,
                                 .open_socket = [this] { return open_socket(); }});
    if (answer) answer->body = secrets::all().redact(std::move(answer->body));
    return answer;
  }

  /// Calls `use`, which returns an optional failure, while the spec's server is up, if it has one.
  /// A server that died explains any failure best, so its own comes first.
  template <class Use>
  std::optional<failure> serving(Use use) const {
    if (!c_.serve) return use();
    if (context_.sandbox) {
      auto own = context_.sandbox->network_for_server();
      if (!own) return failure{.message = own.error().at("serve").message, .machine_fault = true};
      network_ = std::move(*own);
    }
    // Measuring someone else's server would give figures that look fine.
    if (port_ == 0 || (!network_ && !free_port(port_)))
      return failure{.message = fmt::format("serve: port {} is in use", port_),
                     .machine_fault = true};
    process_options how = confined(how_);
    how.grace_s = c_.serve->grace_s;
    server running(argv(c_.serve->command), how);
    std::optional<failure> failed = await(running);
    if (!failed) failed = use();
    if (failed) static_cast<void>(running.ends_within(0.2));
    process_result served = redacted(running.stop());
    if (served.failure) {
      served.failure->log = log_of(served);
      served.failure->message.insert(0, "serve: ");
      return served.failure;
    }
    if (failed) failed->log += context_.routine.log_of(served);
    if (!failed && is_baseline_) context_.routine.learn(served);
    return failed;
  }

 private:
  [[nodiscard]] process_options confined(process_options how) const {
    if (context_.sandbox) how.confine = context_.sandbox->around(dir_, network_);
    return how;
  }

  [[nodiscard]] int open_socket() const {
    return network_ ? network_->open_socket() : ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  }

  /// All that a command prints passes through here, before anything quotes it.
  static process_result redacted(process_result ran) {
    for (std::string* text : {&ran.out, &ran.err}) *text = secrets::all().redact(std::move(*text));
    return ran;
  }

  [[nodiscard]] process_result explained(const std::string& step, process_result ran) const {
    ran = redacted(std::move(ran));
    if (!ran.failure && is_baseline_) context_.routine.learn(ran);
    if (!ran.failure) return ran;
    ran.failure->log = log_of(ran);
    ran.failure->message =
        step + ": " + secrets::all().redact(ran.failure->message) + option_for(step, *ran.failure);
    return ran;
  }

  /// The baseline's lines have just become routine, though its result may yet make no sense.
  [[nodiscard]] std::string log_for_complaints(const process_result& ran) const {
    return is_baseline_ ? supervisor::excerpt(ran.out, ran.err) : context_.routine.log_of(ran);
  }

  /// All that a worker cannot change once it is up.
  [[nodiscard]] std::string worker_purpose() const {
    std::vector<std::string> parts = argv(c_.measure.command);
    for (const auto& [name, text] : how_.env) parts.push_back(text ? name + "=" + *text : name);
    for (const std::string& name : c_.worker->restart) parts.push_back(settings_[name].text());
    if (!c_.build.empty() || c_.edits) parts.push_back(dir_.string());
    return join(parts, std::string(1, '\0'));
  }

  [[nodiscard]] std::vector<std::string> argv(const command_template& command) const {
    command_template whole = c_.launcher;
    whole.insert(whole.end(), command.begin(), command.end());
    return expand(whole, values_);
  }

  /// The key of the spec that would change this failure.
  [[nodiscard]] std::string option_for(const std::string& step, const failure& f) const {
    if (f.timed_out) return step == "build" ? " (build_timeout_s)" : " (timeout_s)";
    if (f.message.starts_with("out of memory")) return " (memory_mb)";
    return "";
  }

  [[nodiscard]] std::string log_of(const process_result& failed) const {
    const std::string log = context_.routine.log_of(failed);
    return context_.sandbox ? sandbox::explain(log) : log;
  }

  [[nodiscard]] bool is_ready() const {
    const serve_spec& s = *c_.serve;
    if (!s.ready_command.empty()) return !run("ready", s.ready_command, how_).failure;
    if (s.ready_path.empty()) return accepts_connections(port_, descriptor(open_socket()));
    const auto answer = ask(s.ready_path, "", 30);
    return answer && answer->status == 200;
  }

  std::optional<failure> await(const server& running) const {
    const double start = steady_seconds();
    for (int look = 0; !running.ends_within(std::min(0.005 * std::pow(1.2, look), 0.5)); ++look) {
      if (how_.cancelled()) return failure{.message = "cancelled", .machine_fault = true};
      if (is_ready()) return std::nullopt;
      if (steady_seconds() - start > c_.serve->timeout_s) break;
    }
    return failure{.message = fmt::format("serve: not ready within {} s (serve.timeout_s)",
                                          c_.serve->timeout_s),
                   .timed_out = true};
  }

  step_context& context_;
  const command_set& c_;
  const slot_spec& slot_;
  line_worker& worker_;
  configuration settings_;
  std::filesystem::path dir_;
  bool is_baseline_;
  process_options how_;
  bindings values_;
  std::uint16_t port_ = 0;
  mutable std::string timed_output_;
  mutable std::shared_ptr<const private_network> network_;  ///< Of the latest confined server.
};

}  // namespace pleach::detail
