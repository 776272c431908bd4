// The files that agents may edit, and how a state changes them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <pleach/agent/edits/patch.hpp>
#include <pleach/tree/state.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

struct source_limits {
  std::size_t max_mb = 1;
  bool skip_binary = false;  ///< Else such a file is an error.
};

}  // namespace detail

/// A program's source files, which patches change.
class source_tree {
 public:
  static constexpr std::size_t max_mb =
      detail::source_limits{}.max_mb;  ///< All of it goes into every prompt.

  source_tree() = default;
  explicit source_tree(source_files original, detail::path_filter may_create = {})
      : original_(std::move(original)), may_create_(std::move(may_create)) {}

  /// The files below `folder` whose relative paths match one of `editable`, in which `*` stands for
  /// any text. Links, hidden paths and all that is in `except` are left out.
  static result<source_tree> read(const std::filesystem::path& folder,
                                  std::vector<std::string> editable,
                                  std::vector<std::string> except = {},
                                  detail::source_limits limits = {});

  [[nodiscard]] const source_files& original() const noexcept { return original_; }
  [[nodiscard]] const detail::path_filter& may_create() const noexcept { return may_create_; }

  /// The action that takes `before` to `after`.
  static action change(std::string kind, std::string_view summary, const source_files& before,
                       const source_files& after);

  /// Null unless `change` made the action.
  static const value* diff_of(const action& a);

  /// The error is for a patch that needs an earlier one, or collides with one.
  result<source_files> files_of(const state& s) const;

 private:
  source_files original_;
  detail::path_filter may_create_;
};

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/source_tree.ipp>
#endif
