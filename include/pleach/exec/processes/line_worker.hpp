// A process that stays up between runs, and answers each line of input with one of output.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <pleach/exec/processes/supervisor.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// It and all that it starts are gone when this is, or when this process is killed.
class line_worker {
 public:
  line_worker() = default;
  line_worker(const line_worker&) = delete;
  line_worker& operator=(const line_worker&) = delete;
  ~line_worker() { stop(); }

  /// Whether it is up, and was started for `purpose`.
  [[nodiscard]] bool serves(const std::string& purpose) const {
    return watched_ && purpose == purpose_;
  }

  /// Ends the process that is up, if any.
  std::optional<failure> start(const std::vector<std::string>& argv, process_options how,
                               std::string purpose) {
    stop();
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return cannot_start(argv, errno);
    their_end_ = descriptor(ends[0]);
    requests_ = descriptor(ends[1]);
    ::fcntl(requests_.get(), F_SETFL, O_NONBLOCK);
    how_ = std::move(how);
    how_.dies_with_parent = true;
    purpose_ = std::move(purpose);
    is_new_ = true;
    return launch(argv, how_, their_end_, watched_, guard_);
  }

  struct reply {
    process_result ran{};  ///< With all that it printed meanwhile. If it failed, it is not up.
    std::string answer{};
  };

  /// The answer is the line for which `is_answer` holds. A second such line is a failure, since it
  /// could pass for the next request's. `how` gives the limits.
  reply ask(const std::string& request, const process_options& how,
            const std::function<bool(std::string_view)>& is_answer) {
    how_.timeout_s = how.timeout_s;
    how_.cancelled = how.cancelled;
    answer_finder heard{.is_answer = is_answer};
    const auto listen = [&](std::string_view text) { heard.take(text); };
    const failure twice{.message = "it answered twice; let one process print one line of JSON"};
    watched_->begin_again(listen);
    if (heard.answers > 0) return {.ran = end(twice)};
    if (::write(requests_.get(), request.data(), request.size()) != std::ssize(request))
      return {.ran = end(failure{.message = "it does not read its standard input"})};

    std::optional<failure> ended = watched_->watch([&] { return heard.answers > 0; }, listen);
    if (heard.answers == 0) return {.ran = unanswered(std::move(ended), heard.ignored)};
    process_result ran = watched_->so_far(listen);
    // A worker that always answers twice must fail at once, and not some later candidate.
    constexpr double patience_s = 0.05;
    const double until = steady_seconds() + (std::exchange(is_new_, false) ? patience_s : 0);
    static_cast<void>(watched_->watch([&] { return steady_seconds() >= until; }, listen));
    if (heard.answers > 1) return {.ran = end(twice)};
    return {.ran = std::move(ran), .answer = std::move(heard.answer)};
  }

  void stop() {
    if (watched_) end(failure{.message = "it is no longer needed"});
  }

 private:
  struct answer_finder {
    static constexpr std::size_t max_line = std::size_t{16} << 20U;

    const std::function<bool(std::string_view)>& is_answer;
    std::size_t answers = 0;
    std::string answer{};
    std::string ignored{};  ///< The last line that was no answer.
    std::string line{};

    void take(std::string_view text) {
      for (const char c : text) {
        if (c != '\n') {
          if (line.size() < max_line) line += c;
        } else if (is_answer(line)) {
          ++answers;
          answer = std::exchange(line, {});
        } else {
          ignored = std::exchange(line, {});
        }
      }
    }
  };

  process_result unanswered(std::optional<failure> ended, const std::string& ignored) {
    if (ended && ended->timed_out) {
      ended->message = fmt::format("no answer within {} s; ", how_.timeout_s) +
                       (ignored.empty() ? "is each line flushed?"
                                        : quote(clip(ignored, 60)) + " is no JSON object");
    }
    process_result ran = end(ended);
    if (!ran.failure) {
      ran.failure = failure{.message = "it ended with exit status 0, and gave no answer",
                            .log = supervisor::excerpt(ran.out, ran.err)};
    }
    return ran;
  }

  process_result end(const std::optional<failure>& why) {
    requests_.close();
    process_result ran = watched_->finish(why);
    watched_.reset();
    guard_.reset();
    return ran;
  }

  process_options how_;
  std::string purpose_;
  bool is_new_ = false;
  descriptor their_end_;  ///< While it is open, a write to a dead process raises no SIGPIPE.
  descriptor requests_;
  std::optional<watchdog> guard_;
  std::optional<supervisor> watched_;
};

}  // namespace pleach::detail
