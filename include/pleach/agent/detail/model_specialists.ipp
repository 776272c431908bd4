#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <pleach/agent/model_specialists.hpp>
#include <pleach/agent/prompting/brief_text.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/processes/parallel.hpp>
#include <pleach/memory/codecs/event_codec.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// What model specialists have learned since their last memo.
struct specialists_memo {
  std::uint64_t state = 0;
  std::size_t rounds = 0;  ///< At that state, in all.
  proposals made{};
  std::vector<std::string> notes{};
};

void describe(const auto& visit, specialists_memo& x) {
  visit("state", x.state);
  visit("rounds", x.rounds);
  visit("made", x.made);
  visit("notes", x.notes);
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::vector<detail::domain> detail::built_in_domains() {
  return {{.name = "kernel",
           .mandate = "the inner loops: memory access, tiling, vectorisation and fusion."},
          {.name = "framework",
           .mandate = "the code around the kernels: batching, caching, copies and allocation."},
          {.name = "compiler",
           .mandate = "what helps the compiler: aliasing, alignment, inlining and constants."},
          {.name = "communication",
           .mandate = "collectives and transfers, and their overlap with computation.",
           .bottlenecks = {"*ccl*", "*all*reduce*", "*all*gather*", "*memcpy*"}},
          {.name = "dispatch",
           .mandate = "which kernel is launched for a shape, and the cost of launching.",
           .bottlenecks = {"*launch*", "*dispatch*", "*graph*"}}};
}

PLEACH_DETAIL_INLINE result<proposals> model_specialists::propose(const brief& b) {
  const auto files = sources_.files_of(b.state);
  PLEACH_DETAIL_TRY(files);
  PLEACH_DETAIL_TRY(recall(b));
  proposals fresh = untried(b, *files);
  std::size_t& round = rounds_[b.state.hash()];
  const std::size_t first_round = round;
  for (; fresh.empty() && round < options_.rounds; ++round) {
    const auto guidance = options_.guide ? options_.guide(b.state, *files) : std::string();
    PLEACH_DETAIL_TRY(guidance);
    const std::vector<assignment> all = assignments(b.profile);
    if (all.empty()) break;
    const std::string context = context_of(b) + detail::listing(*files) + *guidance;
    std::vector<work> done(options_.at_once);
    PLEACH_DETAIL_TRY(detail::parallel_for(done.size(), done.size(), [&](std::size_t i) {
      const std::size_t turn = round * done.size() + i;
      return attempt(b, *files, context, all[turn % all.size()], detail::combine(b.seed, turn),
                     done[i]);
    }));
    if (std::ranges::all_of(done, &work::declined)) round = options_.rounds - 1;
    for (work& w : done) take(std::move(w));
    fresh = untried(b, *files);
  }
  if (round > first_round && b.leave_memo) leave_memo(b);
  return fresh;
}

PLEACH_DETAIL_INLINE result<> model_specialists::recall(const brief& b) {
  for (; memos_known_ < b.memos.size(); ++memos_known_) {
    detail::specialists_memo memo;
    const auto stored = detail::parse_json(b.memos[memos_known_]);
    const result<> read =
        stored ? detail::guarded([&] { detail::decode(detail::field(*stored), memo); })
               : stored.error();
    if (!read) return read.error().at("a memo in the journal");
    rounds_[memo.state] = memo.rounds;
    made_.insert(made_.end(), memo.made.begin(), memo.made.end());
    made_in_memos_ = made_.size();
    notes_ = std::move(memo.notes);
  }
  return {};
}

PLEACH_DETAIL_INLINE void model_specialists::leave_memo(const brief& b) {
  const detail::specialists_memo memo{
      .state = b.state.hash(),
      .rounds = rounds_[b.state.hash()],
      .made = {made_.begin() + static_cast<std::ptrdiff_t>(made_in_memos_), made_.end()},
      .notes = notes_};
  b.leave_memo(detail::dump(detail::encode(memo)));
  made_in_memos_ = made_.size();
  ++memos_known_;
}

PLEACH_DETAIL_INLINE std::vector<model_specialists::assignment> model_specialists::assignments(
    const profile& p) const {
  std::vector<std::pair<double, assignment>> ranked;
  for (const bottleneck& b : p.empty() ? profile{{"the whole program", 1}} : p) {
    const auto names_it = [&](const detail::domain& d) {
      return !d.bottlenecks.empty() && profile{b}.share_of(d.bottlenecks) > 0;
    };
    const bool named = std::any_of(options_.domains.begin(), options_.domains.end(), names_it);
    double weight = b.share;
    for (const detail::domain& d : options_.domains) {
      if (named ? !names_it(d) : !d.bottlenecks.empty() && !p.empty()) continue;
      const auto after = std::find_if(ranked.begin(), ranked.end(),
                                      [&](const auto& r) { return r.first < weight; });
      ranked.insert(
          after, {weight,
                  {.field = &d,
                   .bottlenecks = p.empty() ? std::vector<std::string>{} : std::vector{b.name}}});
      weight /= 2;
    }
  }
  std::vector<assignment> all;
  all.reserve(ranked.size());
  for (auto& [unused, a] : ranked) all.push_back(std::move(a));
  return all;
}

PLEACH_DETAIL_INLINE std::string model_specialists::context_of(const brief& b) const {
  using detail::section;
  return section("Task", options_.task) + section("Hardware", options_.hardware) + options_.rules +
         section("Lessons", detail::join(options_.lessons, "\n")) + detail::brief_text(b) +
         section("Tries that came to nothing", detail::join(notes_, "\n")) +
         detail::listing(options_.context, "Read, but do not change");
}

PLEACH_DETAIL_INLINE const node* model_specialists::twin_of(const action& a, const tree& t) {
  const auto found = std::find_if(t.begin(), t.end(), [&](const node& n) {
    return n.action().payload == a.payload && !detail::blames_machine(n.diagnosis.cause);
  });
  return found == t.end() ? nullptr : &*found;
}

PLEACH_DETAIL_INLINE proposals model_specialists::untried(const brief& b,
                                                          const source_files& files) const {
  proposals open;
  for (const proposal& p : made_) {
    const auto is_it = [&](const detail::refusal& r) { return r.action == p.action; };
    if (twin_of(p.action, b.tree) == nullptr &&
        std::none_of(b.refused.begin(), b.refused.end(), is_it) &&
        detail::apply_patch(files, p.action.payload["diff"].text(), sources_.may_create()))
      open.push_back(p);
  }
  return open;
}

PLEACH_DETAIL_INLINE void model_specialists::take(work w) {
  if (w.offer) {
    const auto same = [&](const proposal& p) {
      return p.action.payload == w.offer->action.payload;
    };
    if (std::any_of(made_.begin(), made_.end(), same)) {
      w.notes.push_back(w.offer->action.kind + ": the patch repeats another specialist's");
    } else {
      made_.push_back(std::move(*w.offer));
    }
  }
  for (std::string& line : w.notes) {
    if (options_.say) options_.say(line);
    notes_.push_back(std::move(line));
    if (constexpr std::size_t shown = 4; notes_.size() > shown) notes_.erase(notes_.begin());
  }
}

PLEACH_DETAIL_INLINE std::string_view model_specialists::summary_of(std::string_view text) {
  const std::string_view first = detail::trim(detail::split(detail::trim(text), '\n')[0]);
  return first.empty() || !detail::is_word(first[0]) ? "a patch" : first;
}

/// Words alone are an answer too: that nothing is worth changing.
PLEACH_DETAIL_INLINE bool model_specialists::declines(std::string_view text) {
  const auto has = [&](const char* mark) { return text.find(mark) != std::string_view::npos; };
  return !has("```") && !has("<<<<<<<") && !has(">>>>>>>") && !has("\n+++ ") && !has("\n@@");
}

PLEACH_DETAIL_INLINE std::string model_specialists::fault_of(const state& s) const {
  if (!options_.screen) return {};
  const std::scoped_lock lock(*screening_);
  const job_result r = options_.screen(s);
  if (r.failure)
    return r.failure->machine_fault
               ? ""
               : r.failure->message + "\n" + detail::clip(r.failure->log, 4000);
  return r.gate && !r.gate->pass ? "the output is wrong: " + r.gate->reason : "";
}

PLEACH_DETAIL_INLINE result<> model_specialists::attempt(const brief& b, const source_files& files,
                                                         const std::string& context,
                                                         const assignment& a, std::uint64_t seed,
                                                         work& out) const {
  const std::string user = context + detail::section("Work on", detail::join(a.bottlenecks, ", "));
  prompt p{.system = detail::fill(options_.prompts.specialist, "mandate", a.field->mandate) +
                     "\n\n" + options_.prompts.patch_form,
           .user = user,
           .seed = seed,
           .files = files,
           .furnish = options_.furnish};
  for (std::size_t tries = 0; tries <= options_.repairs; ++tries) {
    p.seed = seed + tries;
    const auto said = coder_(p);
    PLEACH_DETAIL_TRY(said);
    if (said->status == reply_status::complete && declines(said->text)) {
      out.declined = true;
      out.notes.push_back(a.field->name +
                          " declined: " + detail::clip(detail::trim(said->text), 200));
      break;
    }
    std::string fault = "the reply was " + std::string(name(said->status));
    const auto patched = said->status == reply_status::complete
                             ? detail::apply_patch(files, said->text, sources_.may_create())
                             : error{};
    if (patched) {
      const action change =
          source_tree::change(a.field->name, summary_of(said->text), files, *patched);
      const node* twin = twin_of(change, b.tree);
      if (twin == nullptr) out.offer = {.action = change, .bottlenecks = a.bottlenecks};
      fault = twin != nullptr ? fmt::format("the patch repeats trial {}", twin->id)
                              : fault_of(b.state.with(change));
    } else if (said->status == reply_status::complete) {
      fault = "the patch does not apply: " + patched.error().message;
    }
    if (fault.empty()) break;
    out.notes.push_back(a.field->name + ": " + fault.substr(0, fault.find('\n')));
    if (said->status != reply_status::complete && said->status != reply_status::cut_off) break;
    p.user = user + detail::section("Your last answer", said->text) +
             detail::section("Why it failed",
                             fault + "\nAnswer again, for the program as it is shown above.");
  }
  return {};
}

}  // namespace pleach
