// Switches with no default over the enumerations of credit, models and studies. A new value stops
// them compiling, as it would a user's under -Werror.
#include <pleach/agent/chat_model.hpp>
#include <pleach/attribution/attribution.hpp>
#include <pleach/credit/credit_options.hpp>
#include <pleach/study/study.hpp>
#include <string_view>

#include "words.hpp"

namespace compatibility {
namespace {

constexpr std::string_view word(pleach::attribution_method x) {
  switch (x) {
    case pleach::attribution_method::exact: return "exact";
    case pleach::attribution_method::estimated: return "estimated";
  }
  return "";
}

constexpr std::string_view word(pleach::failed_subset x) {
  switch (x) {
    case pleach::failed_subset::no_gain: return "no_gain";
    case pleach::failed_subset::leave_out: return "leave_out";
  }
  return "";
}

constexpr std::string_view word(pleach::chat_api x) {
  switch (x) {
    case pleach::chat_api::openai: return "openai";
    case pleach::chat_api::anthropic: return "anthropic";
  }
  return "";
}

constexpr std::string_view word(pleach::reply_status x) {
  switch (x) {
    case pleach::reply_status::complete: return "complete";
    case pleach::reply_status::cut_off: return "cut_off";
    case pleach::reply_status::refused: return "refused";
    case pleach::reply_status::rejected: return "rejected";
    case pleach::reply_status::over_budget: return "over_budget";
  }
  return "";
}

constexpr std::string_view word(pleach::prompt_role x) {
  switch (x) {
    case pleach::prompt_role::coder: return "coder";
    case pleach::prompt_role::planner: return "planner";
    case pleach::prompt_role::summariser: return "summariser";
    case pleach::prompt_role::advisor: return "advisor";
  }
  return "";
}

constexpr std::string_view word(pleach::rung x) {
  switch (x) {
    case pleach::rung::fail: return "fail";
    case pleach::rung::compiled: return "compiled";
    case pleach::rung::pass: return "pass";
    case pleach::rung::fast: return "fast";
  }
  return "";
}

constexpr std::string_view word(pleach::feedback_form x) {
  switch (x) {
    case pleach::feedback_form::off: return "off";
    case pleach::feedback_form::raw: return "raw";
    case pleach::feedback_form::formatted: return "formatted";
    case pleach::feedback_form::summarised: return "summarised";
  }
  return "";
}

constexpr std::string_view word(pleach::study_condition x) {
  switch (x) {
    case pleach::study_condition::p_f: return "P+F";
    case pleach::study_condition::p_nf: return "P+NF";
    case pleach::study_condition::p_s: return "P+S";
    case pleach::study_condition::np_f: return "NP+F";
    case pleach::study_condition::np_nf: return "NP+NF";
    case pleach::study_condition::np_s: return "NP+S";
    case pleach::study_condition::dp: return "DP";
    case pleach::study_condition::p_rf: return "P+RF";
  }
  return "";
}

constexpr std::string_view word(pleach::treatment::source x) {
  switch (x) {
    case pleach::treatment::source::none: return "none";
    case pleach::treatment::source::dummy: return "dummy";
    case pleach::treatment::source::planner: return "planner";
  }
  return "";
}

TEST_CASE("the enumerations of studies keep their values and their words") {
  expect_words<pleach::attribution_method>(word);
  expect_words<pleach::failed_subset>(word);
  expect_words<pleach::chat_api>(word);
  expect_words<pleach::reply_status>(word);
  static_assert(word(pleach::prompt_role{}) == "coder");
  expect_words<pleach::rung>(word);
  expect_words<pleach::feedback_form>(word);
  expect_words<pleach::study_condition>(word);
  static_assert(word(pleach::treatment::source{}) == "none");
}

}  // namespace
}  // namespace compatibility
