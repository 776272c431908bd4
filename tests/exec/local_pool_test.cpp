#include <pleach/exec/local_pool.hpp>
#include <set>

#include "tests/support/doctest.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/simulation.hpp"

using namespace pleach;

namespace {

struct traffic {
  std::mutex mutex;
  std::set<std::uint64_t> built;
  std::map<std::uint64_t, std::set<std::size_t>> slots_of_pair;
  std::atomic<int> building = 0, measuring = 0, builds_begun = 0, collisions = 0;
  std::array<std::atomic<int>, 2> in_slot{};
};

struct watched_slot {
  traffic* seen;
  std::size_t slot;

  [[nodiscard]] std::optional<failure> build(const state& s) const {
    if (const std::scoped_lock lock(seen->mutex);
        !seen->built.insert(s.hash()).second || s.hash() == 0)
      return std::nullopt;
    ++seen->building;
    ++seen->builds_begun;
    // The first three candidates can only get past this if they build at the same time.
    if (!test::eventually([&] { return seen->builds_begun >= 3; }) || seen->measuring > 0)
      ++seen->collisions;
    --seen->building;
    return std::nullopt;
  }

  [[nodiscard]] double measure(const state& s, std::uint64_t seed) const {
    ++seen->measuring;
    if (++seen->in_slot.at(slot) > 1) ++seen->collisions;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    if (seen->building > 0) ++seen->collisions;
    --seen->in_slot.at(slot);
    --seen->measuring;
    const std::scoped_lock lock(seen->mutex);
    seen->slots_of_pair[seed].insert(slot);
    return (s.has("s3") ? 1.0 : 2.0) * (s.has("s7") ? 1 : 3);
  }
};

}  // namespace

TEST_CASE("a pool builds in parallel, never while it measures, and keeps a pair in one slot") {
  traffic seen;
  local_pool pool(std::vector<watched_slot>{{&seen, 0}, {&seen, 1}}, 3);
  campaign search{test::switches(test::numbered(12))};
  CHECK(search.run(pool)->speedup.value == doctest::Approx(6));
  CHECK(seen.collisions == 0);
  for (const auto& pair : seen.slots_of_pair) REQUIRE(pair.second.size() == 1);
}

TEST_CASE("cancelling a pool's campaign loses no trial, and running again finishes it") {
  std::atomic<bool> cancel = false;
  std::atomic<bool> armed = true;
  const auto time = [&](const state& s) {
    if (s.has("s2") && armed.exchange(false)) cancel = true;
    return s.has("s2") ? 1.0 : 2.0;
  };
  local_pool pool(std::vector{time}, 2);
  campaign search{test::switches(test::numbered(5)), {.host = {.cancel = &cancel}}};
  CHECK(search.run(pool)->stop == stop_reason::cancelled);
  cancel = false;
  const summary s = search.run(pool).value();
  CHECK(s.kept == 1);
  CHECK(s.crashed == 0);
}

TEST_CASE("a pool obeys the campaign's stopping rule") {
  const auto time = [](const state& s) { return s.has("a") ? 1.0 : 2.0; };
  const auto after_ten = [](std::span<const sample_pair> pairs, const comparison_plan& /*plan*/) {
    return pairs.size() < 10 ? verdict::undecided : verdict::better;
  };
  local_pool pool(std::vector{time}, 2);
  campaign search{test::switches({"a"}), {}, default_critic{}, ucb_heuristic{}, after_ten};
  CHECK(search.run(pool)->kept == 1);
  CHECK(search.tree()[1].pairs == 10);
}

TEST_CASE("a turn whose work throws gives its slot back") {
  detail::machine_turns turns(2);
  constexpr auto check = detail::machine_turns::use::check;
  CHECK_THROWS(turns.take(check, [](std::size_t /*slot*/) { detail::raise("broken"); }));
  CHECK(turns.take(check, [](std::size_t slot) { return slot; }) == 0);
}

TEST_CASE("a slot is set aside only if the baseline fails there and works elsewhere") {
  const auto run_with = [](std::initializer_list<bool> sound) {
    std::vector<std::function<sample(const state&)>> slots;
    for (const bool works : sound) {
      slots.emplace_back([works](const state& s) -> sample {
        if (!works || s.has("s1")) return {.failure = failure{.message = "no luck"}};
        return {.figure = s.has("s2") ? 1.0 : 2.0};
      });
    }
    local_pool pool(slots, 2);
    return campaign{test::switches(test::numbered(4))}.run(pool).value();
  };
  const summary one_bad = run_with({false, true});
  CHECK(one_bad.set_aside == std::map<std::string, std::string>{{"slot 0", "no luck"}});
  CHECK(one_bad.best.value().has("s2"));
  CHECK(run_with({true, true}).set_aside.empty());
  const summary all_bad = run_with({false, false});
  CHECK(all_bad.set_aside.empty());
  CHECK(all_bad.stop == stop_reason::baseline_failed);
}
