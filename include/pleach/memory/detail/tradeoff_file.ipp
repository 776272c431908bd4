#pragma once

#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/memory/codecs/event_codec.hpp>
#include <pleach/memory/storage/document.hpp>
#include <pleach/memory/tradeoff_file.hpp>

namespace pleach {
namespace detail {

void describe(const auto& visit, tradeoff::point& x) {
  visit("state", x.state);
  visit("speedup", x.speedup);
  visit("used", x.used);
  visit("metrics", x.metrics);
  visit("is_best", x.is_best);
}

void describe(const auto& visit, tradeoff& x) {
  visit("origin", x.origin);
  visit("against", x.against);
  visit("points", x.points);
}

inline constexpr document_format tradeoff_format{"pleach-tradeoff"};

PLEACH_DETAIL_INLINE result<tradeoff> read_tradeoff(const std::filesystem::path& run_dir) {
  return read_document<tradeoff>(run_dir / "tradeoff.json", tradeoff_format);
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<> write_tradeoff(const std::filesystem::path& run_dir,
                                             const tradeoff& found) {
  return detail::write_document(run_dir / "tradeoff.json", detail::tradeoff_format, found);
}

}  // namespace pleach
