// The tuner on recorded spaces, in JSON lines. A file is named KERNEL_GPU.csv.
//
//   bench-tuner SPACE.csv...       the rows of 20 runs on each, cold and from each other GPU's
//   table bench-tuner --time SPACE.csv   milliseconds per ask and tell, over 200 and 2,000 trials
#include <fmt/format.h>

#include <ctime>
#include <fstream>
#include <map>
#include <pleach/io/recorded_table.hpp>
#include <pleach/io/text/json.hpp>

namespace {

using pleach::detail::json;

pleach::recorded_space read(const std::string& path) {
  std::ifstream file(path);
  return pleach::read_recorded_space(file).value();
}

std::string kernel_of(const std::string& path) { return path.substr(0, path.rfind('_')); }

bool is_amd(const std::string& path) {
  const std::string gpu = path.substr(path.rfind('_') + 1);
  return gpu.starts_with("mi") || gpu.starts_with('w');
}

void print_runs(const std::string& path, const pleach::recorded_space& table, const char* start,
                const std::vector<pleach::detail::hint_function>& hints) {
  const pleach::space_search fresh(table.space(), hints);
  json runs = json::array();
  for (std::uint64_t seed = 0; seed < 20; ++seed)
    runs.push_back(pleach::detail::replay(table, fresh, hints.empty() ? 200 : 50, seed).rows);
  fmt::print("{}\n", json{{"space", path}, {"start", start}, {"runs", runs}}.dump());
}

/// As for parallel workers: each batch is chosen before any of its results is known.
void print_batched_runs(const std::string& path, const pleach::recorded_space& table) {
  const pleach::space_search fresh(table.space());
  std::vector<std::vector<std::size_t>> runs(20);
  for (std::uint64_t seed = 0; seed < runs.size(); ++seed) {
    for (pleach::space_search search = fresh; runs[seed].size() < 50;) {
      std::vector<pleach::configuration> batch;
      while (batch.size() < 5) batch.push_back(search.ask(seed, batch).value());
      for (const pleach::configuration& c : batch) {
        runs[seed].push_back(table.row_of(c).value());
        table.rows()[runs[seed].back()].tell(search);
      }
    }
  }
  fmt::print("{}\n",
             json{{"space", path}, {"start", "cold, in batches of 5"}, {"runs", runs}}.dump());
}

/// The least of three runs, in processor time.
double ms_per_trial(const pleach::recorded_space& table, std::size_t trials) {
  const pleach::space_search fresh(table.space());
  double least = 1e300;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const std::clock_t start = std::clock();
    const auto done =
        static_cast<double>(pleach::detail::replay(table, fresh, trials, seed).rows.size());
    least =
        std::min(least, 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / done);
  }
  return least;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> paths(argv + 1, argv + argc);
  if (paths.size() == 2 && paths[0] == "--time") {
    const pleach::recorded_space table = read(paths[1]);
    const json line{{"200", ms_per_trial(table, 200)}, {"2000", ms_per_trial(table, 2000)}};
    fmt::print("{}\n", line.dump());
    return 0;
  }
  std::map<std::string, pleach::recorded_space> tables;
  for (const std::string& path : paths) tables.emplace(path, read(path));
  for (const std::string& path : paths) {
    const pleach::recorded_space& table = tables.at(path);
    print_runs(path, table, "cold", {});
    print_batched_runs(path, table);
    for (const auto& [other, source] : tables) {
      if (other == path || kernel_of(other) != kernel_of(path)) continue;
      const bool same = is_amd(other) == is_amd(path);
      print_runs(path, table, same ? "same vendor" : "other vendor",
                 {source.hint_for(table.space()).value()});
    }
  }
}
