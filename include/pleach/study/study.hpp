// Which feedback an agent's plans depend on, measured on frozen programs (after CUDAnalyst).
#pragma once

#include <cstddef>
#include <optional>
#include <pleach/attribution/regression.hpp>
#include <pleach/study/detail/effect.hpp>
#include <pleach/study/detail/episodes.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pleach {

/// All that a study found.
struct study_result {
  /// A coalition is worth the share of programs that reach `metric` with its feedback.
  struct game {
    std::string trajectory{};
    std::string model{};
    rung metric = rung::pass;
    std::optional<std::size_t> generation{};  ///< None for all together.
    observed_game observed{};                 ///< The unit is the frozen program.
    attribution terms{};
  };

  /// The part of the episodes under one condition that reached a rung.
  struct condition_share {
    std::string trajectory{};
    std::string model{};
    study_condition condition = study_condition::p_f;
    rung metric = rung::pass;
    estimate share{};
  };

  /// `a` less `b`. It is paired by program within one checkpoint, and unpaired across two.
  struct comparison {
    struct side {
      std::string trajectory{};
      std::string model{};
      std::string of{};  ///< A condition, for its share; or a tool, for its Banzhaf value.
    };
    side a{}, b{};
    rung metric = rung::pass;
    estimate difference{};
  };

  std::vector<std::string> players{};
  std::vector<game> games{};
  std::vector<condition_share> shares{};
  std::vector<comparison> differences{};
  detail::call_counts calls{};
  std::vector<std::vector<detail::episode>> episodes{};  ///< For each checkpoint.
  detail::feedback_policy policy{};       ///< From the first model, and the mean of pass and fast.
  std::vector<checkpoint> checkpoints{};  ///< As they were given, less their functions.
  std::vector<std::string> models{};
  double fast = 0;                           ///< See `study_options`.
  pleach::origin origin = origin::measured;  ///< Of the evaluations; the least direct one counts.
  std::vector<std::string> warnings{};  ///< Of reports that are empty, all alike, or cut short.
  std::vector<detail::study_effect>
      effects{};                  ///< None if only a sample of the coalitions was run.
  std::optional<double> width{};  ///< See `study_options`.
  std::string method{};           ///< A paragraph with every setting, for a paper.

  /// A tool's Banzhaf value over all generations, for the first trajectory and model. Raises if no
  /// tool has that name.
  [[nodiscard]] std::optional<estimate> worth(std::string_view tool,
                                              rung metric = rung::fast) const;
};

/// The result does not depend on the number of workers. To make a study resumable, wrap its models
/// in a `reply_log`, as `study_run` does.
result<study_result> run_study(const std::vector<checkpoint>& checkpoints,
                               const std::vector<detail::named_model>& models,
                               const study_options& options = {});

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/study/detail/study.ipp>
#endif
