// What a search over shapes has found.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <pleach/dispatch/detail/shape_domain.hpp>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace pleach::detail {

struct shape_result {
  shape_point at{};
  std::optional<double> time{};  ///< None if it failed.
};

/// The results in the order in which they came, with one for each configuration and shape.
class shape_results {
 public:
  explicit shape_results(std::size_t shapes) : best_(shapes), counts_(shapes) {}

  /// Returns false for a repeat, which is ignored.
  bool add(shape_result r) {
    if (!index_.emplace(r.at.hash(), all_.size()).second) return false;
    ++counts_[r.at.shape];
    if (built_.insert(hash_of(r.at.point)).second) kernels_.push_back(r.at.point);
    std::optional<double>& best = best_[r.at.shape];
    if (r.time) best = std::min(*r.time, best.value_or(*r.time));
    all_.push_back(std::move(r));
    return true;
  }

  [[nodiscard]] const std::vector<shape_result>& all() const noexcept { return all_; }
  /// The configurations that have a result on some shape, in order.
  [[nodiscard]] const std::vector<point>& kernels() const noexcept { return kernels_; }
  [[nodiscard]] bool has_run(const point& p) const { return built_.contains(hash_of(p)); }
  [[nodiscard]] std::size_t count(std::size_t shape) const { return counts_[shape]; }
  [[nodiscard]] std::optional<double> best_time(std::size_t shape) const { return best_[shape]; }

  [[nodiscard]] const shape_result* find(const shape_point& at) const {
    const auto found = index_.find(at.hash());
    return found == index_.end() ? nullptr : &all_[found->second];
  }

  /// Its speed as a fraction of its shape's best so far, and 0 if it failed. On this scale shapes
  /// of any size are alike, and the model spends nothing on how slow a slow configuration is.
  [[nodiscard]] double fraction(const shape_result& r) const {
    return r.time ? best_[r.at.shape].value_or(0) / *r.time : 0;
  }

 private:
  std::vector<shape_result> all_;
  std::unordered_map<std::uint64_t, std::size_t> index_;
  std::vector<std::optional<double>> best_;
  std::vector<std::size_t> counts_;
  std::vector<point> kernels_;
  std::unordered_set<std::uint64_t> built_;
};

}  // namespace pleach::detail
