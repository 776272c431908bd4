// Switches with no default over the enumerations of a campaign. A new value stops them
// compiling, as it would a user's under -Werror.
#include <pleach/search/campaign.hpp>
#include <string_view>

#include "words.hpp"

namespace compatibility {
namespace {

constexpr std::string_view word(pleach::origin x) {
  switch (x) {
    case pleach::origin::measured: return "measured";
    case pleach::origin::recorded: return "recorded";
    case pleach::origin::modelled: return "modelled";
  }
  return "";
}

constexpr std::string_view word(pleach::goal x) {
  switch (x) {
    case pleach::goal::min: return "min";
    case pleach::goal::max: return "max";
  }
  return "";
}

constexpr std::string_view word(pleach::job_kind x) {
  switch (x) {
    case pleach::job_kind::survey: return "survey";
    case pleach::job_kind::profile: return "profile";
    case pleach::job_kind::screen: return "screen";
    case pleach::job_kind::compare: return "compare";
    case pleach::job_kind::confirm: return "confirm";
    case pleach::job_kind::audit: return "audit";
    case pleach::job_kind::final: return "final";
  }
  return "";
}

constexpr std::string_view word(pleach::outcome x) {
  switch (x) {
    case pleach::outcome::noted: return "noted";
    case pleach::outcome::advanced: return "advanced";
    case pleach::outcome::retried: return "retried";
    case pleach::outcome::rebased: return "rebased";
    case pleach::outcome::kept: return "kept";
    case pleach::outcome::reverted: return "reverted";
    case pleach::outcome::crashed: return "crashed";
    case pleach::outcome::condemned: return "condemned";
    case pleach::outcome::abandoned: return "abandoned";
  }
  return "";
}

constexpr std::string_view word(pleach::stop_reason x) {
  switch (x) {
    case pleach::stop_reason::unfinished: return "unfinished";
    case pleach::stop_reason::trials: return "trials";
    case pleach::stop_reason::time: return "time";
    case pleach::stop_reason::target: return "target";
    case pleach::stop_reason::plateau: return "plateau";
    case pleach::stop_reason::exhausted: return "exhausted";
    case pleach::stop_reason::cancelled: return "cancelled";
    case pleach::stop_reason::critic: return "critic";
    case pleach::stop_reason::machine_fault: return "machine_fault";
    case pleach::stop_reason::baseline_failed: return "baseline_failed";
  }
  return "";
}

constexpr std::string_view word(pleach::cause x) {
  switch (x) {
    case pleach::cause::none: return "none";
    case pleach::cause::faster: return "faster";
    case pleach::cause::no_gain: return "no_gain";
    case pleach::cause::inconclusive: return "inconclusive";
    case pleach::cause::slower: return "slower";
    case pleach::cause::slower_end_to_end: return "slower_end_to_end";
    case pleach::cause::unconfirmed: return "unconfirmed";
    case pleach::cause::inaccurate: return "inaccurate";
    case pleach::cause::over_limit: return "over_limit";
    case pleach::cause::vetoed: return "vetoed";
    case pleach::cause::superseded: return "superseded";
    case pleach::cause::implementation: return "implementation";
    case pleach::cause::dependency: return "dependency";
    case pleach::cause::resources: return "resources";
    case pleach::cause::unsupported: return "unsupported";
    case pleach::cause::wrong_target: return "wrong_target";
    case pleach::cause::communication: return "communication";
    case pleach::cause::hang: return "hang";
    case pleach::cause::unstable: return "unstable";
    case pleach::cause::machine: return "machine";
    case pleach::cause::hardware: return "hardware";
    case pleach::cause::unknown: return "unknown";
  }
  return "";
}

constexpr std::string_view word(pleach::node_status x) {
  switch (x) {
    case pleach::node_status::running: return "running";
    case pleach::node_status::kept: return "kept";
    case pleach::node_status::reverted: return "reverted";
    case pleach::node_status::crashed: return "crashed";
  }
  return "";
}

constexpr std::string_view word(pleach::remedy x) {
  switch (x) {
    case pleach::remedy::pause: return "pause";
    case pleach::remedy::stop: return "stop";
    case pleach::remedy::recheck: return "recheck";
    case pleach::remedy::roll_back: return "roll_back";
    case pleach::remedy::revive: return "revive";
    case pleach::remedy::lift: return "lift";
  }
  return "";
}

constexpr std::string_view word(pleach::verdict x) {
  switch (x) {
    case pleach::verdict::undecided: return "undecided";
    case pleach::verdict::better: return "better";
    case pleach::verdict::not_better: return "not_better";
    case pleach::verdict::inconclusive: return "inconclusive";
  }
  return "";
}

constexpr std::string_view word(pleach::ruling::type x) {
  switch (x) {
    case pleach::ruling::type::approve: return "approve";
    case pleach::ruling::type::remeasure: return "remeasure";
    case pleach::ruling::type::reject: return "reject";
  }
  return "";
}

constexpr std::string_view word(pleach::value::type x) {
  switch (x) {
    case pleach::value::type::none: return "none";
    case pleach::value::type::boolean: return "boolean";
    case pleach::value::type::integer: return "integer";
    case pleach::value::type::real: return "real";
    case pleach::value::type::text: return "text";
  }
  return "";
}

TEST_CASE("the enumerations of search keep their values and their words") {
  expect_words<pleach::origin>(word);
  expect_words<pleach::goal>(word);
  expect_words<pleach::job_kind>(word);
  expect_words<pleach::outcome>(word);
  expect_words<pleach::stop_reason>(word);
  expect_words<pleach::cause>(word);
  expect_words<pleach::node_status>(word);
  expect_words<pleach::remedy>(word);
  expect_words<pleach::verdict>(word);
  static_assert(word(pleach::ruling::type{}) == "approve");
  static_assert(word(pleach::value::type{}) == "none");
}

}  // namespace
}  // namespace compatibility
