#include <cmath>
#include <deque>
#include <numeric>
#include <pleach/core/random.hpp>
#include <pleach/dispatch/live_dispatch.hpp>
#include <thread>

#include "tests/support/doctest.hpp"

namespace {

using live = pleach::live_dispatch<2>;

bool always(const live::shape& /*any*/, std::size_t /*any*/) { return true; }

std::vector<std::string> lettered(std::size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.emplace_back(1, static_cast<char>('a' + names.size()));
  return names;
}

/// One shape, whose candidates take `times` with 5% noise.
struct serving {
  std::vector<double> times;
  live::shape shape{3, 4};
  pleach::random_source random{1};
  std::vector<int> runs = std::vector<int>(times.size());
  double total = 0;
  double explored = 0;

  void serve(live& dispatch, int calls) {
    for (int i = 0; i < calls; ++i) {
      const live::ticket turn = dispatch.ask(shape);
      const double time = times.at(turn.candidate()) * std::exp(0.05 * random.normal());
      dispatch.tell(turn, time);
      ++runs[turn.candidate()];
      total += time;
      explored += turn.explores() ? time : 0;
    }
  }
};

}  // namespace

TEST_CASE("a live dispatch finds each shape's fastest candidate, and loses little on the way") {
  live dispatch(lettered(4), always);
  serving small{.times = {3, 1, 1.1, 9}, .shape = {1, 2}};
  serving large{.times = {30, 50, 21, 20}, .shape = {2, 1}};
  small.serve(dispatch, 5000);
  large.serve(dispatch, 5000);
  CHECK(dispatch.best({1, 2}) == 1);
  CHECK(dispatch.best({2, 1}) == 3);
  CHECK(dispatch.best({9, 9}) == 0);
  CHECK(small.total < 5000 * 1.02);
  CHECK(large.total < 5000 * 20 * 1.02);
}

TEST_CASE("a live dispatch never runs a candidate that fails the gate on that shape") {
  int asked = 0;
  live dispatch(lettered(3), [&](const live::shape& s, std::size_t candidate) {
    ++asked;
    return candidate != 1 || s[0] % 2 == 0;
  });
  serving odd{.times = {3, 1, 2}, .shape = {3, 4}};
  serving even{.times = {3, 1, 2}, .shape = {2, 4}};
  odd.serve(dispatch, 3000);
  even.serve(dispatch, 3000);
  CHECK(odd.runs[1] == 0);
  CHECK(dispatch.best(odd.shape) == 2);
  CHECK(dispatch.best(even.shape) == 1);
  CHECK(asked == 4);
}

TEST_CASE("exploration stays within its share at every moment, whatever the times") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    pleach::random_source random(seed);
    std::vector<double> times(2 + random.below(12));
    for (double& t : times) t = std::exp(random.uniform() * (seed % 2 == 0 ? 3 : 0.1));
    const pleach::detail::live_options options{.exploration = 0.01 + 0.1 * random.uniform(),
                                               .first_round = seed % 3 != 0};
    live dispatch(lettered(times.size()), always, options);
    serving s{.times = times};
    // A run's time is known only afterwards, so the last one may overdraw the share.
    const double slack = 1.3 * *std::max_element(times.begin(), times.end());
    const double owed =
        options.first_round ? 1.3 * std::accumulate(times.begin(), times.end(), 0.0) : 0;
    double excess = -HUGE_VAL;
    for (int call = 0; call < 4000; ++call) {
      s.serve(dispatch, 1);
      excess = std::max(excess, s.explored - std::max(owed, options.exploration * s.total));
    }
    CHECK(excess < slack);
    CHECK(s.explored > 0);
  }
}

TEST_CASE("a live dispatch follows a change in the machine") {
  live dispatch(lettered(4), always);
  serving s{.times = {3, 1, 1.5, 2}};
  s.serve(dispatch, 3000);
  REQUIRE(dispatch.best(s.shape) == 1);
  SUBCASE("when its best becomes slow") {
    s.times = {3, 4, 4, 2};
    s.serve(dispatch, 200);
    CHECK(dispatch.best(s.shape) == 3);
  }
  SUBCASE("when another becomes fast, which only exploring can show") {
    s.times[0] = 0.5;
    s.serve(dispatch, 4000);
    CHECK(dispatch.best(s.shape) == 0);
  }
  SUBCASE("but keeps its best when everything slows down") {
    for (double& t : s.times) t *= 2.5;
    s.runs = {0, 0, 0, 0};
    s.serve(dispatch, 1000);
    CHECK(s.runs[1] > 970);
  }
}

TEST_CASE("a cold first call, a spike, and a time that is none mislead no live dispatch") {
  live dispatch(lettered(3), always);
  serving s{.times = {1, 1.3, 2}};
  dispatch.tell(dispatch.ask(s.shape), 1000);
  s.serve(dispatch, 500);
  CHECK(dispatch.best(s.shape) == 0);
  for (const double time : {1000.0, std::nan(""), -1.0, 0.0, HUGE_VAL}) {
    dispatch.tell(dispatch.ask(s.shape), time);
    static_cast<void>(dispatch.ask(s.shape));  // and one that is never told
    s.serve(dispatch, 40);
    CHECK(dispatch.best(s.shape) == 0);
  }
  dispatch.tell({}, 1);
  CHECK_HAS(dispatch.save(), "shape 3 4 : 1 1.");
}

TEST_CASE("with many calls in flight, a candidate is still tried once at a time") {
  live dispatch(lettered(2), always, {.first_round = false});
  std::deque<live::ticket> in_flight;
  int slow_calls = 0;
  for (int call = 0; call < 2000; ++call) {
    in_flight.push_back(dispatch.ask({1, 1}));
    slow_calls += static_cast<int>(in_flight.back().candidate());
    if (in_flight.size() <= 512) continue;
    dispatch.tell(in_flight.front(), in_flight.front().candidate() == 0 ? 1 : 50);
    in_flight.pop_front();
  }
  CHECK(slow_calls == 1);
}

TEST_CASE(
    "a candidate that is never told starves no other, and timing a tenth of the calls is enough") {
  live dispatch(lettered(3), always, {.first_round = false});
  int silent_calls = 0;
  for (int call = 0; call < 50'000; ++call) {
    const live::ticket turn = dispatch.ask({1, 1});
    silent_calls += turn.candidate() == 1 ? 1 : 0;
    if (turn.candidate() != 1 && (turn.explores() || call % 10 == 0))
      dispatch.tell(turn, turn.candidate() == 0 ? 1 : 0.5);
  }
  CHECK(dispatch.best({1, 1}) == 2);
  CHECK(silent_calls < 5);
}

TEST_CASE("neither lucky runs nor a hiccup in its first run keep the best candidate out") {
  live dispatch(lettered(3), always);
  pleach::random_source random(1);
  int best_calls = 0;
  for (int call = 0; call < 50'000; ++call) {
    const live::ticket turn = dispatch.ask({1, 1});
    const double hiccup = turn.candidate() == 2 && best_calls++ == 0 ? 100 : 1;
    dispatch.tell(
        turn, std::array{1.3, 2.0, 1.0}[turn.candidate()] * hiccup / (random.chance(0.05) ? 4 : 1));
  }
  CHECK(best_calls > 44'000);
}

TEST_CASE("a saved table goes on where it was, with other candidates and a stricter gate") {
  live first(lettered(4), always);
  serving s{.times = {3, 1, 1.5, 2}};
  s.serve(first, 1000);
  std::string windows = "\xef\xbb\xbf" + first.save();
  pleach::detail::replace_all(windows, "\n", " \r\n");

  live fixed({"a", "new", "d", "c", "b"}, always, {.exploration = 0});
  fixed.tell(fixed.ask(s.shape), 3);  // a warm-up
  REQUIRE(fixed.load(windows));
  serving again{.times = {3, 0.1, 2, 1.5, 1}};
  again.serve(fixed, 100);
  CHECK(again.runs[4] == 100);

  live strict({"a", "b", "c", "new"},
              [](const live::shape& /*any*/, std::size_t c) { return c != 1; });
  REQUIRE(strict.load(first.save()));
  CHECK(strict.best(s.shape) == 2);
  serving later{.times = {3, 1, 1.5, 0.5}};
  later.serve(strict, 10);
  CHECK(later.runs == std::vector{0, 0, 2, 8});
}

TEST_CASE("a damaged table is refused whole, with its line") {
  live dispatch(lettered(2), always);
  const std::string head = "pleach-live 1\ncandidate a\ncandidate b\nshape 1 2 : 2 1\n";
  CHECK(test::problem(dispatch.load(head)) == "it is cut short");
  CHECK(test::problem(dispatch.load("")) == "it is empty");
  CHECK_HAS(test::problem(dispatch.load("pleach-live 2\nend\n")), "does not begin with");
  CHECK(test::problem(dispatch.load(head + "shape 1 : 1 2\nend")) ==
        "line 5: it has 1 size, and needs 2");
  CHECK(test::problem(dispatch.load(head + "shape 1 3 : 1 2,5\nend")) ==
        "line 5: '2,5' is no ratio");
  CHECK_HAS(test::problem(dispatch.load(head + "shape 1 3 : 1 nan\nend")), "line 5: a ratio must");
  CHECK(dispatch.best({1, 2}) == 0);
  CHECK(dispatch.load(head + "end"));
  CHECK(dispatch.best({1, 2}) == 1);
  CHECK_THROWS_WITH(live({"a", "a"}, always), "pleach: two candidates are named 'a'");
  CHECK_THROWS(live({"a"}, nullptr));
  CHECK_THROWS(live({"a"}, always, {.exploration = 1}));
}

TEST_CASE("shapes beyond max_shapes get the fallback") {
  live dispatch(lettered(2), always, {.max_shapes = 2});
  for (std::int64_t i = 0; i < 5; ++i) {
    serving s{.times = {2, 1}, .shape = {i, 0}};
    s.serve(dispatch, 20);
    CHECK((s.runs[1] > 0) == (i < 2));
  }
}

TEST_CASE("many threads share a live dispatch while shapes are added and it is saved") {
  constexpr std::int64_t shapes = 40;
  std::atomic<int> gated = 0;
  live dispatch(lettered(4),
                [&](const live::shape& /*any*/, std::size_t c) { return ++gated > 0 && c != 3; });
  std::atomic<int> refused_runs = 0;
  std::atomic<int> bad_saves = 0;
  const auto serve_all = [&](std::uint64_t seed, int calls) {
    pleach::random_source random(seed);
    for (int call = 0; call < calls; ++call) {
      const auto m = static_cast<std::int64_t>(random.below(shapes));
      const live::ticket turn = dispatch.ask({m, 7});
      refused_runs += turn.candidate() == 3 ? 1 : 0;
      dispatch.tell(turn, std::cmp_equal(turn.candidate(), m % 3) ? 1 : 2);
      if (call % 5000 == 0 && !live(lettered(4), always).load(dispatch.save())) ++bad_saves;
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (std::uint64_t seed = 0; seed < 4; ++seed) threads.emplace_back(serve_all, seed, 40'000);
  }
  serve_all(9, 200'000);  // whatever the threads lost to each other is learned here
  CHECK(gated == 3 * shapes);
  CHECK(refused_runs == 0);
  CHECK(bad_saves == 0);
  for (std::int64_t m = 0; m < shapes; ++m) CHECK(std::cmp_equal(dispatch.best({m, 7}), m % 3));
}
