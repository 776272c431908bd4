// A campaign's tree in Graphviz's language.
#pragma once

#include <pleach/report/terminal.hpp>
#include <string>

namespace pleach {

/// Every trial, with its speed-up over its parent. Status shows in shape and line as well as in
/// words, and the path to the best state is bold. `source` is the origin of the figures.
std::string tree_dot(const tree& t, origin source);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/report/detail/graphviz.ipp>
#endif
