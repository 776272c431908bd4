// Results as the JSON that the command line prints, each on one line. docs/command-line.md lists
// the fields.
#pragma once

#include <pleach/attribution/attribution.hpp>
#include <pleach/core/configuration.hpp>
#include <pleach/credit/credit_result.hpp>
#include <pleach/dispatch/dispatch_table.hpp>
#include <pleach/search/summary.hpp>
#include <pleach/tradeoff/tradeoff_result.hpp>
#include <string>

namespace pleach {

/// An object, with a member for each setting.
std::string json_text(const configuration& c);

/// Its `best` holds the settings of the best state.
std::string json_text(const summary& s);

/// Its `smallest` holds the settings of the smallest state.
std::string json_text(const credit& c);

/// Each point's `parameters` hold the settings of its state.
std::string json_text(const tradeoff& t);

/// As dispatch.json has it.
std::string json_text(const dispatch_table& table);

/// Without the players' names, which the games of one table share.
std::string json_text(const attribution& a);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/report/detail/json.ipp>
#endif
