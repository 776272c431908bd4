#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <pleach/agent/detail/reasoning.hpp>
#include <pleach/agent/reply_log.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/memory/storage/record_cache.hpp>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

void describe(const auto& visit, reply& x) {
  visit("text", x.text);
  visit("status", x.status);
  visit("input_tokens", x.input_tokens);
  visit("output_tokens", x.output_tokens);
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<reply_log> reply_log::open(const std::filesystem::path& path,
                                                       std::optional<std::uint64_t> max_tokens) {
  auto cache = detail::record_cache::open(path, "pleach-reply");
  PLEACH_DETAIL_TRY(cache);
  reply_log log(std::make_shared<const detail::record_cache>(std::move(*cache)), max_tokens);
  for (const auto& [unused, stored] : log.cache_->results()) {
    static_cast<void>(detail::guarded([&, &j = stored] {
      reply r;
      detail::decode(detail::field(j), r);
      *log.tokens_ += r.input_tokens + r.output_tokens;
    }));
  }
  return log;
}

PLEACH_DETAIL_INLINE model reply_log::wrap(std::string identity, model inner) const {
  return [log = *this, identity = std::move(identity), inner = std::move(inner)](const prompt& p) {
    const detail::json asked{
        {"model", identity}, {"system", p.system}, {"user", p.user}, {"seed", p.seed}};
    const auto ask = [&]() -> result<reply> {
      if (log.max_tokens_ && *log.tokens_ >= *log.max_tokens_)
        return reply{.status = reply_status::over_budget};
      auto r = inner(p);
      if (r) *log.tokens_ += r->input_tokens + r->output_tokens;
      return r;
    };
    return log.cache_->recall_or<reply>(asked, asked, ask, [](const reply& r) {
      return r.status != reply_status::over_budget && r.status != reply_status::pending;
    });
  };
}

PLEACH_DETAIL_INLINE result<model> recorded_model(const std::filesystem::path& path) {
  struct recording {
    std::optional<std::string> when{};
    prompt asked{};
    reply said{};
  };
  auto text = detail::read_text(path, 256);
  if (!text) return text.error().at(path.string());
  std::vector<recording> all;
  std::istringstream lines(std::move(*text));
  const auto taken = detail::each_json_line(lines, [&](const detail::json_line& line) -> result<> {
    if (line.blank()) return {};
    PLEACH_DETAIL_TRY(line.record);
    return detail::guarded([&] {
      const detail::field f(*line.record);
      recording& r = all.emplace_back();
      f.read("when", r.when);
      if (!r.when)
        r.asked = {.system = f["system"].as<std::string>(),
                   .user = f["user"].as<std::string>(),
                   .seed = f["seed"].as<std::uint64_t>()};
      detail::decode(r.when ? f : f["result"], r.said);
      detail::drop_reasoning(r.said);
    });
  });
  if (!taken) return taken.error().at(path.string());
  return model([all = std::move(all)](const prompt& p) -> result<reply> {
    for (const recording& r : all) {
      const bool same =
          r.asked.seed == p.seed && r.asked.user == p.user && r.asked.system == p.system;
      if (r.when ? (p.system + p.user).find(*r.when) != std::string::npos : same) return r.said;
    }
    return reply{.text = "no recorded reply fits the prompt", .status = reply_status::rejected};
  });
}

}  // namespace pleach
