// usage: bench time|profile|edges SEED
#include <chrono>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>

#include "index.hpp"

namespace {

struct totals {
  double counts_ms = 0, scores_ms = 0, commonest_ms = 0;
  std::uint64_t checksum = 0;  ///< Of all that is exact.
  double score = 0;            ///< A sum in another order may move this a little.
};

template <class Work>
auto timed(double& ms, Work work) {
  const auto start = std::chrono::steady_clock::now();
  auto found = work();
  ms += std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  return found;
}

/// Each round writes other inputs into the same memory, so no earlier answer is of use.
totals run(std::uint64_t seed, std::size_t size, std::size_t length, int words, int rounds) {
  std::mt19937_64 random(seed);
  const auto refill = [&](document& d) {
    const auto limit = static_cast<std::uint64_t>(words);
    for (int& word : d) word = static_cast<int>(random() % (random() % limit + 1));
  };
  std::vector<document> documents(size, document(length));
  document query(48);
  totals t;
  for (int round = 0; round < rounds; ++round) {
    for (document& d : documents) refill(d);
    refill(query);
    const auto counts = timed(t.counts_ms, [&] { return document_counts(documents, words); });
    const auto found = timed(t.scores_ms, [&] { return scores(documents, query, counts); });
    const auto top = timed(t.commonest_ms, [&] { return commonest(counts, 10); });
    for (const int count : counts) t.checksum = t.checksum * 31 + static_cast<std::uint64_t>(count);
    for (const std::size_t word : top) t.checksum = t.checksum * 31 + word;
    for (std::size_t i = 0; i < found.size(); ++i)
      t.score += found[i] * static_cast<double>(1 + i % 7);
  }
  return t;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string_view mode = argv[1];
  const std::uint64_t seed = std::strtoull(argv[2], nullptr, 10);
  if (mode == "edges") {
    for (const totals& t : {run(seed, 0, 0, 1, 1), run(seed, 3, 0, 4, 1), run(seed, 9, 30, 5, 2)})
      std::printf("checksum %" PRIu64 " score %.6e\n", t.checksum, t.score);
    return 0;
  }
  const totals t = run(seed, 1000, 100, 30000, 4);
  if (mode == "profile") {
    std::printf("{\"document_counts\": %g, \"scores\": %g, \"commonest\": %g}\n", t.counts_ms,
                t.scores_ms, t.commonest_ms);
  } else {
    std::printf("{\"ms\": %g, \"checksum\": %" PRIu64 ", \"score\": %.6e}\n",
                t.counts_ms + t.scores_ms + t.commonest_ms, t.checksum, t.score);
  }
}
