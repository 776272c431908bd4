// Choosing among kernels while a program serves. It needs only the standard library.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <pleach/core/result.hpp>
#include <pleach/dispatch/detail/live_race.hpp>
#include <pleach/dispatch/detail/live_text.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// How much a `live_dispatch` explores, and how much it holds.
struct live_options {
  /// The most of each shape's time that goes to candidates other than its best. With 0, it only
  /// follows a loaded table.
  double exploration = 0.05;
  /// Whether a new shape tries each candidate once without waiting for that share. The time is
  /// counted, and nothing else is explored until the share has paid for it.
  bool first_round = true;
  std::size_t max_shapes = 4096;  ///< Further shapes get the first candidate.
};

}  // namespace detail

/// Picks one of some candidates for each call, and learns from the calls' times which is fastest
/// on each shape of `Sizes` numbers.
///
/// All members may be called from many threads at once. On a shape that is known, `ask` and `tell`
/// neither allocate nor wait.
template <std::size_t Sizes>
class live_dispatch {
 public:
  using shape = std::array<std::int64_t, Sizes>;
  /// Whether a candidate is right on a shape. It is called once for each pair, when the shape is
  /// first met, and must not call this object. Let it run the candidate, which also warms that up.
  using gate = std::function<bool(const shape&, std::size_t candidate)>;

  /// The answer of `ask`, to be handed to `tell`.
  class ticket {
   public:
    /// Its place among the names.
    [[nodiscard]] std::size_t candidate() const noexcept { return turn_.candidate; }
    /// Whether it runs to be tried, and not because it is thought fastest.
    [[nodiscard]] bool explores() const noexcept { return turn_.explores; }

   private:
    friend live_dispatch;
    detail::live_race* race_ = nullptr;
    detail::live_turn turn_;
  };

  /// The first of `names` is the fallback. It is trusted, and the others run only where they pass
  /// the gate. Raises if there are no names or no gate, or an option is out of range.
  live_dispatch(std::vector<std::string> names, gate passes, detail::live_options options = {})
      : names_(std::move(names)), passes_(std::move(passes)), options_(options) {
    constexpr std::size_t most_shapes = 1U << 24U;
    if (names_.empty() || !passes_) detail::raise("a live_dispatch needs candidates and a gate");
    if (!detail::is_finite(options.exploration) || options.exploration < 0 ||
        options.exploration >= 1)
      detail::raise("exploration must be from 0 to below 1");
    if (options.max_shapes > most_shapes) detail::raise("max_shapes must be at most 2^24");
    detail::check_live_names(names_).value();
    slots_ = std::vector<std::atomic<entry*>>(std::bit_ceil(2 * options.max_shapes + 1));
  }

  [[nodiscard]] ticket ask(const shape& sizes) {
    ticket given;
    entry* known = find(sizes);
    if (known == nullptr && !full_.load(std::memory_order_relaxed)) known = add(sizes, nullptr);
    if (known == nullptr) return given;
    given.race_ = &known->race;
    given.turn_ = known->race.ask();
    return given;
  }

  /// From any thread, and as late as need be, as when a GPU's event completes. `time` may be in any
  /// unit. A call that is never told, or whose time is not positive, teaches nothing. If you time
  /// only some calls, time all for which `explores` holds.
  void tell(const ticket& given, double time) noexcept {
    if (given.race_ != nullptr && detail::is_positive(time)) given.race_->tell(given.turn_, time);
  }

  /// The candidate that is thought fastest; for a shape that is not known, the first.
  [[nodiscard]] std::size_t best(const shape& sizes) const noexcept {
    const entry* known = find(sizes);
    return known != nullptr ? known->race.best() : 0;
  }

  /// What it has learned, as text.
  [[nodiscard]] std::string save() const {
    const std::scoped_lock lock(adding_);
    std::vector<detail::live_row> rows;
    rows.reserve(entries_.size());
    for (const std::unique_ptr<entry>& e : entries_)
      rows.push_back({.sizes = {e->sizes.begin(), e->sizes.end()}, .ratios = e->race.ratios()});
    return detail::live_text(names_, rows);
  }

  /// Takes up what `save` gave, in place of what it knows of those shapes. Candidates match by
  /// name, and must pass the gate. After an error, nothing has changed.
  result<> load(std::string_view text) {
    const auto rows = detail::parse_live_text(text, names_, Sizes);
    PLEACH_DETAIL_TRY(rows);
    for (const detail::live_row& row : *rows) {
      shape sizes{};
      std::copy(row.sizes.begin(), row.sizes.end(), sizes.begin());
      add(sizes, &row);
    }
    return {};
  }

 private:
  struct entry {
    shape sizes;
    detail::live_race race;

    entry(const shape& s, const std::vector<bool>& admitted, const detail::live_options& options)
        : sizes(s), race(admitted, options.exploration, options.first_round) {}
  };

  /// The slot that holds `sizes`, or the empty one that would.
  [[nodiscard]] std::pair<std::size_t, entry*> probe(const shape& sizes) const noexcept {
    std::uint64_t hash = 0;
    for (const std::int64_t size : sizes)
      hash = (hash + static_cast<std::uint64_t>(size)) * 0x9e3779b97f4a7c15ULL;
    for (std::size_t i = hash >> 32U;; ++i) {
      i &= slots_.size() - 1;
      entry* const held = slots_[i].load(std::memory_order_acquire);
      if (held == nullptr || is_same(held->sizes, sizes)) return {i, held};
    }
  }

  /// The arrays' own == would call memcmp.
  static bool is_same(const shape& a, const shape& b) noexcept {
    bool same = true;
    for (std::size_t i = 0; i < Sizes; ++i) same &= a[i] == b[i];
    return same;
  }

  [[nodiscard]] entry* find(const shape& sizes) const noexcept { return probe(sizes).second; }

  entry* add(const shape& sizes, const detail::live_row* saved) {
    const std::scoped_lock lock(adding_);
    const auto [slot, known] = probe(sizes);
    if (known != nullptr && saved != nullptr) known->race.restore(saved->ratios);
    if (known != nullptr) return known;
    if (entries_.size() >= options_.max_shapes) {
      full_.store(true, std::memory_order_relaxed);
      return nullptr;
    }
    std::vector<bool> admitted{true};
    while (admitted.size() < names_.size()) admitted.push_back(passes_(sizes, admitted.size()));
    entry& added = *entries_.emplace_back(std::make_unique<entry>(sizes, admitted, options_));
    if (saved != nullptr) added.race.restore(saved->ratios);
    slots_[slot].store(&added, std::memory_order_release);
    return &added;
  }

  std::vector<std::string> names_;
  gate passes_;
  detail::live_options options_;
  std::vector<std::atomic<entry*>> slots_;  ///< Never more than half are taken.
  std::atomic<bool> full_{false};
  mutable std::mutex adding_;
  std::vector<std::unique_ptr<entry>> entries_;
};

}  // namespace pleach
