// A model that works by files, in the format of OpenAI's batch service, which vLLM also reads.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <filesystem>
#include <map>
#include <mutex>
#include <pleach/agent/detail/chat_answer.hpp>
#include <pleach/agent/detail/chat_errors.hpp>
#include <pleach/agent/models/model_spec.hpp>
#include <pleach/io/text/json_lines.hpp>
#include <pleach/memory/storage/durable.hpp>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace pleach::detail {

/// A request's id is the hash of its body. So a reply finds its prompt in any file, in any order
/// and in any later run, and never answers a prompt that has changed. Thread-safe.
class batch_mailbox {
 public:
  explicit batch_mailbox(batch_spec described) : spec_(std::move(described)) {}

  /// Reads all files of replies, in the order of their names. Lines that cannot be used give
  /// warnings, since their prompts are simply due again.
  result<std::vector<std::string>> collect() {
    namespace fs = std::filesystem;
    std::error_code code;
    std::set<fs::path> files;
    for (const auto& entry : fs::directory_iterator(spec_.replies, code)) {
      if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.'))
        files.insert(entry.path());
    }
    if (code && code != std::errc::no_such_file_or_directory)
      return error{code.message() + "; 'batch' names a folder"}.at(spec_.replies.string());
    std::vector<std::string> warnings;
    for (const fs::path& file : files) {
      if (const result<> read = collect(file, warnings); !read)
        return read.error().at(file.string());
    }
    return warnings;
  }

  reply ask(const prompt& p) {
    json body{{"model", spec_.name}, {"messages", json::array()}, {"seed", p.seed >> 33U}};
    if (!p.system.empty()) body["messages"].push_back({{"role", "system"}, {"content", p.system}});
    body["messages"].push_back({{"role", "user"}, {"content", p.user}});
    body.merge_patch(*parse_json(spec_.settings));
    const std::string id = std::string(prefix) + hex_text(hash_text(dump(body)));
    if (const auto found = answers_.find(id); found != answers_.end()) return found->second;
    const std::scoped_lock lock(mutex_);
    due_[id] = dump(
        {{"custom_id", id}, {"method", "POST"}, {"url", "/v1/chat/completions"}, {"body", body}});
    return {.status = reply_status::pending};
  }

  /// Leaves in `file` just the prompts that lack a reply, or no file. Returns what the user has to
  /// do, which is empty if nothing is due.
  [[nodiscard]] result<std::string> post(const std::filesystem::path& file) const {
    std::error_code ignored;  // writing reports it
    if (due_.empty()) {
      std::filesystem::remove(file, ignored);
      return std::string();
    }
    const std::set<std::string> before = ids_in(file);
    std::string text, cause;
    std::size_t written = 0, failed = 0, missing = 0;
    for (const auto& [id, line] : due_) {
      if (written == most_requests || text.size() + line.size() >= most_bytes) break;
      text += line + "\n";
      ++written;
      const auto failure = failures_.find(id);
      if (failure != failures_.end() && failed++ == 0) cause = failure->second;
      missing += failure == failures_.end() && before.contains(id) ? 1U : 0U;
    }
    std::filesystem::create_directories(file.parent_path(), ignored);
    std::filesystem::create_directories(spec_.replies, ignored);
    PLEACH_DETAIL_TRY(replace_file(file, text));
    std::string advice = fmt::format("{} holds {} to send; put the replies into {}", file.string(),
                                     counted(written, "prompt"), spec_.replies.string());
    if (missing > 0)
      advice += fmt::format(". It held {} of them before: if that batch is still out, wait for it",
                            missing);
    if (failed > 0) advice += fmt::format(". {} of them failed before, as with: {}", failed, cause);
    return advice;
  }

 private:
  static constexpr std::string_view prefix = "pleach-";
  // OpenAI's limits for one file. What is left over is due in the next.
  static constexpr std::size_t most_requests = 50'000;
  static constexpr std::size_t most_bytes = 200'000'000;
  static constexpr std::size_t largest_file_mb = 1024;

  static std::string id_of(const json_line& line) {
    const json id =
        line.record && line.record->is_object() ? line.record->value("custom_id", json()) : json();
    return id.is_string() ? id.get<std::string>() : "";
  }

  static std::set<std::string> ids_in(const std::filesystem::path& file) {
    std::set<std::string> ids;
    std::ifstream in(file);
    static_cast<void>(each_json_line(in, [&](const json_line& line) -> result<> {
      ids.insert(id_of(line));
      return {};
    }));
    return ids;
  }

  /// A prompt that is too long, or refused, has its reply. Any other failure is an error.
  static result<reply> reply_in(const json& line) {
    const json response = line.value("response", json());
    const json problem = line.value("error", json());
    const json body = response.is_object() ? response.value("body", json()) : json();
    const json status = response.is_object() ? response.value("status_code", json(200)) : json();
    if (problem.is_null() && status == 200) {
      auto answer = chat_answer_reader::read(dump(body), false);
      PLEACH_DETAIL_TRY(answer);
      if (answer->problem.empty()) return std::move(answer->said);
      return attempt_from({.status = 200, .body = answer->problem}).outcome;
    }
    return attempt_from({.status = status.is_number_integer() ? status.get<int>() : 200,
                         .body = dump(problem.is_null() ? body : problem)})
        .outcome;
  }

  /// Returns what is wrong with the line, if anything.
  const char* take(const json_line& line) {
    if (line.blank()) return nullptr;
    if (!line.record) return "cannot be read as JSON";
    const std::string id = id_of(line);
    if (!id.starts_with(prefix) ||
        !(line.record->contains("response") || line.record->contains("error")))
      return "cannot be a reply to one of pleach's prompts";
    const result<reply> said = reply_in(*line.record);
    if (!said) {
      failures_[id] = said.error().message;
      return nullptr;
    }
    reply& kept = answers_.try_emplace(id, *said).first->second;
    if (kept.status == reply_status::rejected) kept = *said;  // another server had room for it
    return kept.text == said->text || said->status == reply_status::rejected
               ? nullptr
               : "would answer a prompt a second time, and the first reply counts";
  }

  result<> collect(const std::filesystem::path& file, std::vector<std::string>& warnings) {
    auto text = read_text(file, largest_file_mb);
    PLEACH_DETAIL_TRY(text);
    std::istringstream lines(std::move(*text));
    std::map<std::string, std::vector<std::size_t>> unused;
    PLEACH_DETAIL_TRY(each_json_line(lines, [&](const json_line& line) -> result<> {
      if (const char* why = take(line)) unused[why].push_back(line.number);
      return {};
    }));
    for (const auto& [why, numbers] : unused)
      warnings.push_back(fmt::format("{}: {}, from line {} on, {}", file.string(),
                                     counted(numbers.size(), "line"), numbers.front(), why));
    return {};
  }

  batch_spec spec_;
  std::map<std::string, reply> answers_;         ///< By id, as are the next two.
  std::map<std::string, std::string> failures_;  ///< The service's words.
  std::map<std::string, std::string> due_;       ///< Lines of the next file.
  std::mutex mutex_;
};

}  // namespace pleach::detail
