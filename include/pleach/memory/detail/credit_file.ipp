#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/memory/codecs/event_codec.hpp>
#include <pleach/memory/credit_file.hpp>
#include <pleach/memory/storage/document.hpp>

namespace pleach {
namespace detail {

void describe(const auto& visit, attribution::pair_terms& x) {
  visit("i", x.i);
  visit("j", x.j);
  visit("sigma", x.sigma);
  visit("banzhaf_interaction", x.banzhaf_interaction);
  visit("shapley_interaction", x.shapley_interaction);
}

void describe(const auto& visit, credit::change& x) {
  visit("action", x.action);
  visit("still_gives", x.still_gives);
  visit("pays", x.pays);
  visit("in_smallest", x.in_smallest);
}

void describe(const auto& visit, credit& x) {
  visit("origin", x.origin);
  visit("best", x.best);
  visit("changes", x.changes);
  visit("players", x.game.players);
  visit("method", x.game.method);
  visit("coalitions", x.game.coalitions);
  visit("units", x.game.units);
  visit("banzhaf", x.game.banzhaf);
  visit("shapley", x.game.shapley);
  visit("pairs", x.game.pairs);
  visit("smallest", x.smallest);
  visit("smallest_speedup", x.smallest_speedup);
  visit("subsets", x.subsets);
  visit("failed_subsets", x.failed_subsets);
  visit("failed_subsets_count_as", x.options.failed_subsets);
  visit("tolerance", x.options.tolerance);
}

inline constexpr document_format credit_format{"pleach-credit"};

PLEACH_DETAIL_INLINE result<credit> read_credit(const std::filesystem::path& run_dir) {
  const std::filesystem::path path = run_dir / "credit.json";
  auto stored = read_document<credit>(path, credit_format);
  PLEACH_DETAIL_TRY(stored);
  const attribution& game = stored->game;
  const std::size_t n = stored->changes.size();
  const auto outside = [n](const attribution::pair_terms& p) { return p.i >= p.j || p.j >= n; };
  if (n > max_players || game.players.size() != n || game.banzhaf.size() != n ||
      std::any_of(game.pairs.begin(), game.pairs.end(), outside))
    return error{"its terms do not match its changes"}.at(path.string());
  return stored;
}

}  // namespace detail

PLEACH_DETAIL_INLINE result<> write_credit(const std::filesystem::path& run_dir,
                                           const credit& earned) {
  return detail::write_document(run_dir / "credit.json", detail::credit_format, earned);
}

}  // namespace pleach
