// A study's result as text for people.
#pragma once

#include <pleach/attribution/display/text.hpp>
#include <pleach/study/study.hpp>
#include <string>

namespace pleach {
namespace detail {

std::string generation_text(const study_result::game& g);

}  // namespace detail

/// A study's result as tables for a terminal.
std::string study_text(const study_result& r);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/study/detail/study_text.ipp>
#endif
