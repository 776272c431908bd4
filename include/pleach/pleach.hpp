// The common parts of pleach. Every header can also be included on its own.
#pragma once

#include <pleach/attribution/regression.hpp>
#include <pleach/core/clock.hpp>
#include <pleach/credit/credit.hpp>
#include <pleach/gate/accuracy_gate.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <pleach/gate/token_gate.hpp>
#include <pleach/memory/credit_file.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/report/credit_text.hpp>
#include <pleach/report/terminal.hpp>
#include <pleach/score.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/search/front.hpp>
#include <pleach/space/tuner.hpp>
