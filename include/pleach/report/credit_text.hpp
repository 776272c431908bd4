#pragma once

#include <pleach/credit/credit_result.hpp>
#include <pleach/report/terminal.hpp>
#include <string>

namespace pleach {

/// A table of what each change was worth, and a line on the pairs that interact.
std::string credit_text(const credit& c);

}  // namespace pleach

#ifndef PLEACH_COMPILED
#include <pleach/report/detail/credit_text.ipp>
#endif
