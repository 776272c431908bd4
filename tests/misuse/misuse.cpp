// Each case must fail to compile, with the message that CMakeLists.txt expects. With no case
// chosen, this is a correct program.
#include <pleach/search/campaign.hpp>
#include <pleach/search/tree_search.hpp>
#include <pleach/skill/stage.hpp>
#include <pleach/space/surrogate.hpp>

namespace {

struct my_target {
#ifndef NO_MEASURE
  static double measure(const pleach::state& /*s*/) { return 1; }
#endif
#ifdef BAD_CHECK
  static bool check() { return true; }
#endif
#ifdef OVERLOADED_CHECK
  static bool check(int /*level*/) { return true; }
  static bool check(const char* /*name*/) { return true; }
#endif
#ifdef CHECK_OF_ERROR
  static double check(const pleach::state& /*s*/) { return 0.25; }
#endif
#ifdef PRIVATE_CHECK
 private:
  static bool check(const pleach::state& /*s*/) { return true; }
#endif
};

struct my_specialist {
#ifndef NO_PROPOSE
  static pleach::proposals propose(const pleach::brief& /*b*/) { return {}; }
#endif
};

struct my_policy {
#ifndef NO_HOOK
  static pleach::ruling review(const pleach::trial_evidence& /*e*/) { return {}; }
#endif
#ifdef PRIVATE_POLICY
 private:
  static std::vector<pleach::request> inspect(const pleach::situation& /*s*/) { return {}; }
#endif
};

struct my_state {
  using action_type = int;
  void apply(int /*action*/) {}
#ifndef NO_HASH
  static std::uint64_t hash() { return 0; }
#endif
};

struct my_surrogate {
#ifndef NO_PREDICT
  static std::vector<pleach::forecast> predict(auto /*tried*/, auto /*candidates*/) { return {}; }
#endif
};

#ifdef BAD_TRAVERSAL
using my_traversal = int;
#else
using my_traversal = pleach::depth_first;
#endif

#ifdef BAD_PRIORS
using my_priors = int;
#else
using my_priors = pleach::learned_priors;
#endif

#ifdef BAD_GATE
using my_gate = int;
#else
using my_gate = pleach::numerical_gate;
#endif

std::vector<double> output(const pleach::stage_input& /*in*/) { return {1}; }

}  // namespace

int main() {
  const auto one = [](const pleach::state& /*s*/) { return 1.0; };
#if defined(MISSPELT_HOOK)
  const pleach::target_hooks hooks{.measure = one, .check_heldout = {}};
#elif defined(MISSPELT_POLICY)
  const pleach::policies named{.reveiw = {}};
#else
  const pleach::target_hooks hooks{.measure = one};
#endif
  const pleach::basic_tree<my_state> tree;
  const pleach::surrogate model = my_surrogate{};
  const pleach::stage stage = pleach::gated_stage("stage", output, output, my_gate{});
  pleach::campaign search{
      my_specialist{}, {},         my_policy{}, pleach::ucb_heuristic{}, pleach::sequential_rule{},
      my_traversal{},  my_priors{}};
  return search.run(my_target{}) ? 0 : 1;
}
