// What a campaign assumes of a specialist.
#pragma once

#include <algorithm>
#include <pleach/conformance/detail/violations.hpp>
#include <pleach/search/campaign.hpp>
#include <string>
#include <utility>

namespace pleach {
namespace detail {

inline void expect_sound(violations& found, const proposal& p, const specialist& author,
                         const state& at) {
  const std::string change = quote(p.action.text());
  expect(found, !p.action.kind.empty() && !p.action.key.empty(),
         "an action needs a kind and a key, and " + change + " lacks one");
  expect(found, !p.expected_gain || (*p.expected_gain >= 0 && *p.expected_gain <= 1),
         "an expected gain must be from 0 to 1, and that of " + change + " is not");
  expect(found, !p.claimed_speedup || is_positive(*p.claimed_speedup),
         "a claimed speed-up must be positive, and that of " + change + " is not");
  const auto admitted =
      author.admit({.kind = p.action.kind, .key = p.action.key, .payload = at.expanded(p.action)});
  expect(found, static_cast<bool>(admitted),
         "it must admit its own " + change + ", but says: " + admitted.error().message);
}

/// Stands for a specialist's parameters, and proposes nothing.
struct parameters_of {
  specialist source;
  [[nodiscard]] result<action> baseline() const { return *source.baseline(); }
  [[nodiscard]] result<action> admit(const action& a) const { return source.admit(a); }
  static proposals propose(const brief& /*unused*/) { return {}; }
};

}  // namespace detail

/// Runs a short campaign on `on`, a target. Each brief also goes to a new specialist from `make()`,
/// as it would after a resume, and that one must answer as the first does.
template <class Make, class Target>
detail::violations specialist_violations(Make make, Target&& on,
                                         campaign_options options = {.max_trials = 12}) {
  detail::violations found;
  specialist live = make();
  const auto watched = [&](const brief& b) -> result<proposals> {
    result<proposals> said = live.propose(b);
    PLEACH_DETAIL_TRY(said);
    const result<proposals> again = specialist(make()).propose(b);
    const auto same = [](const proposal& x, const proposal& y) { return x.action == y.action; };
    detail::expect(
        found, again && std::equal(said->begin(), said->end(), again->begin(), again->end(), same),
        "its proposals must depend on the brief alone, or a resumed campaign differs");
    for (const proposal& p : *said) detail::expect_sound(found, p, live, b.state);
    return said;
  };
  campaign search{watched, std::move(options)};
  if (live.baseline()) search.add(detail::parameters_of{live});
  const result<summary> ran = search.run(on);
  if (!ran) found.push_back("the campaign must run, but: " + ran.error().message);
  if (ran && search.tree().trials() == 0)
    found.push_back("no trial was made, so nothing was tested. " + ran->note);
  return found;
}

}  // namespace pleach
