#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <pleach/io/text/json_lines.hpp>
#include <pleach/memory/codecs/codec.hpp>
#include <pleach/memory/storage/durable.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace pleach::detail {

/// Results that are dear to make, as JSON Lines by the hash of what they depend on, so that none is
/// paid for twice. A line that cannot be read is made again. Copies share the file; thread-safe.
class record_cache {
 public:
  static constexpr int version = 1;

  static result<record_cache> open(const std::filesystem::path& path, std::string format) {
    auto file = append_file::open(path);
    if (!file) return file.error().at(path.string());
    record_cache cache(std::make_shared<shared>(path, std::move(format), std::move(*file)));
    std::ifstream in(path);
    bool lacks_newline = false;
    const auto taken = each_json_line(in, [&](const json_line& line) -> result<> {
      lacks_newline = line.lacks_newline;
      if (!line.record || !line.record->is_object() || !line.record->contains("key")) return {};
      return guarded([&] {
        const field record(*line.record);
        check_format(record, cache.shared_->format, version);
        cache.shared_->results[record["key"].as<std::string>()] = record->value("result", json());
      });
    });
    if (!taken) return taken.error().at(path.string());
    if (lacks_newline) PLEACH_DETAIL_TRY(cache.append("\n"));
    return cache;
  }

  /// `terms` are all that the result depends on. `make` returns a `result<T>`, and what `lasts` is
  /// stored with `notes` beside it. A call for terms that are under way waits for that result.
  template <class T, class Make, class Lasts>
  result<T> recall_or(const json& terms, const json& notes, Make make, Lasts lasts) const {
    const std::string key = hex_text(hash_text(dump(terms)));
    std::unique_lock lock(shared_->mutex);
    const std::shared_ptr<std::mutex> making =
        shared_->making.try_emplace(key, std::make_shared<std::mutex>()).first->second;
    lock.unlock();
    const std::scoped_lock alone(*making);
    lock.lock();
    T stored{};
    if (const auto found = shared_->results.find(key);
        found != shared_->results.end() && guarded([&] { decode(field(found->second), stored); }))
      return stored;
    lock.unlock();
    result<T> made = make();
    if (!made || !lasts(*made)) return made;
    json record{{"format", shared_->format}, {"version", version}, {"key", key}};
    record.update(notes);
    record["result"] = encode(*made);
    lock.lock();
    PLEACH_DETAIL_TRY(append(dump(record) + "\n"));
    shared_->results[key] = std::move(record["result"]);
    return made;
  }

  template <class T, class Make>
  result<T> recall_or(const json& terms, const json& notes, Make make) const {
    return recall_or<T>(terms, notes, make, [](const T& /*any*/) { return true; });
  }

  /// Not thread-safe.
  [[nodiscard]] const std::map<std::string, json>& results() const noexcept {
    return shared_->results;
  }

 private:
  struct shared {
    shared(std::filesystem::path p, std::string f, append_file opened)
        : path(std::move(p)), format(std::move(f)), file(std::move(opened)) {}

    std::filesystem::path path;
    std::string format;
    append_file file;
    std::mutex mutex;
    std::map<std::string, json> results;
    std::map<std::string, std::shared_ptr<std::mutex>> making;
  };

  explicit record_cache(std::shared_ptr<shared> s) : shared_(std::move(s)) {}

  result<> append(std::string_view text) const {
    if (const auto written = shared_->file.append(text, true); !written)
      return written.error().at(shared_->path.string());
    return {};
  }

  std::shared_ptr<shared> shared_;
};

}  // namespace pleach::detail
