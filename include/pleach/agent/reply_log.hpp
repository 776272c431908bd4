// Every prompt and reply as data: for resuming without paying twice, for a budget, and for replay.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <pleach/agent/model.hpp>
#include <string>
#include <utility>

namespace pleach {
namespace detail {

class record_cache;

}  // namespace detail

/// A file of prompts and their replies. Copies share it.
class reply_log {
 public:
  /// `max_tokens` bounds input and output together, over all models and all runs with this file.
  /// Calls that are under way when it is reached still finish.
  static result<reply_log> open(const std::filesystem::path& path,
                                std::optional<std::uint64_t> max_tokens = {});

  /// `inner`, asked only what was not asked before. `identity` names it and its settings.
  [[nodiscard]] model wrap(std::string identity, model inner) const;

  [[nodiscard]] std::uint64_t tokens() const noexcept { return *tokens_; }

 private:
  reply_log(std::shared_ptr<const detail::record_cache> cache,
            std::optional<std::uint64_t> max_tokens)
      : cache_(std::move(cache)), max_tokens_(max_tokens) {}

  std::shared_ptr<const detail::record_cache> cache_;
  std::optional<std::uint64_t> max_tokens_;
  std::shared_ptr<std::atomic<std::uint64_t>> tokens_ =
      std::make_shared<std::atomic<std::uint64_t>>(0);
};

/// Replies from JSON Lines of at most 256 MiB. A `reply_log`'s line answers its own prompt, and
/// `{"when": "...", "text": "..."}` any prompt that holds the first text. The first line that fits
/// counts; with none, the prompt is rejected.
result<model> recorded_model(const std::filesystem::path& path);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/reply_log.ipp>
#endif
