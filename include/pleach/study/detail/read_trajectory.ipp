#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <pleach/detail/linkage.hpp>
#include <pleach/detail/statistics.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/exec/processes/spawn.hpp>
#include <pleach/io/results/failure_signs.hpp>
#include <pleach/io/text/json_lines.hpp>
#include <pleach/memory/codecs/codec.hpp>
#include <pleach/search/history/bookkeeper.hpp>
#include <pleach/study/detail/program_folder.hpp>
#include <pleach/study/read_trajectory.hpp>
#include <set>
#include <sstream>
#include <string>
#include <utility>

namespace pleach {
namespace detail {

/// A trial's generation is its depth in the tree: one more than the keeps before it on its path.
inline result<trajectory> read_journal_trajectory(const std::filesystem::path& path) {
  ledger book;
  std::string context;
  const auto fold = [&](const event& e) { return bookkeeper(book).replay(e); };
  PLEACH_DETAIL_TRY(journal::read(path, fold, &context));
  source_files original;
  if (const auto parsed = parse_json(context); parsed && parsed->contains("sources"))
    PLEACH_DETAIL_TRY(guarded([&] { decode(field(*parsed)["sources"], original); }));
  const source_tree sources(original, [](const std::string& /*any*/) { return true; });

  trajectory out{.format = "a pleach journal",
                 .programs = {{.id = "0", .generation = 0, .score = 1, .files = original}}};
  const tree& t = book.tree;
  if (t[tree::root].diagnosis.cause == cause::over_limit) out.programs[0].score.reset();
  out.chosen = std::to_string(t.best());
  for (const node_id id : t.finished()) {
    const node& n = t[id];
    if (blames_machine(n.diagnosis.cause) || n.diagnosis.cause == cause::superseded) continue;
    program p{.id = std::to_string(id), .parent = std::to_string(n.parent)};
    for (node_id at = id; at != tree::root; at = t[at].parent) ++p.generation;
    if (n.speedup && n.status != node_status::crashed && n.diagnosis.cause != cause::over_limit)
      p.score = std::exp(t[n.parent].level) * n.speedup->value;
    if (auto files = sources.files_of(t.state_of(id))) p.files = std::move(*files);
    out.programs.push_back(std::move(p));
  }
  return out;
}

/// Gathers the records of OpenEvolve and LLM4AD, which repeat each other in several files.
class evolution_reader {
 public:
  explicit evolution_reader(std::size_t bucket) : bucket_(bucket) {}

  result<> read_file(const std::filesystem::path& path) {
    auto text = read_text(path, 256);
    if (!text) return text.error().at(path.string());
    const auto take_document = [&](const result<json>& document) -> result<> {
      PLEACH_DETAIL_TRY(document);
      return guarded([&] { take(field(*document), path.stem().string()); });
    };
    const auto take_line = [&](const json_line& line) {
      if (line.blank()) return result<>();
      if (line.record) return take_document(line.record);
      skip(fmt::format("{}: line {}: {}", path.string(), line.number, line.record.error().message));
      return result<>();
    };
    result<> taken;
    if (path.extension() == ".jsonl") {
      std::istringstream lines(std::move(*text));
      taken = each_json_line(lines, take_line, {.non_finite = true});
    } else if (const auto document = parse_json(quote_non_finite(*text))) {
      taken = take_document(document);
    } else {
      skip(document.error().at(path.string()).message);
    }
    if (!taken) return taken.error().at(path.string());
    return {};
  }

  /// A checkpoint's metadata.json names the metrics that place a program in MAP-Elites' grid. They
  /// describe it, and are no part of its score.
  void read_features(const std::filesystem::path& path) {
    const auto text = read_text(path, 256);
    const auto about = text ? parse_json(quote_non_finite(*text)) : text.error();
    const json* features = about ? find_field(*about, "feature_stats") : nullptr;
    if (features == nullptr) return;
    for (const auto& each : features->items()) features_.insert(each.key());
  }

  trajectory finish() && {
    // A population repeats the samples, so it counts only where they are missing.
    trajectory& found = out_.programs.empty() ? populations_ : out_;
    for (program& p : found.programs) {
      if (const auto child = child_generations_.find(p.id);
          !placed_.contains(p.id) && child != child_generations_.end())
        p.generation = std::max<std::size_t>(child->second, 1) - 1;
    }
    // A mean of other metrics is on another scale, and an evaluator that gave up left it out.
    for (program& p : found.programs) {
      if (!combined_.empty() && !combined_.contains(p.id)) p.score.reset();
    }
    if (skipped_ > 0)
      found.warnings.push_back("skipped " + counted(skipped_, "damaged record") + "; " +
                               first_skipped_);
    return std::move(found);
  }

 private:
  void skip(const std::string& why) {
    if (skipped_++ == 0) first_skipped_ = why;
  }

  static std::optional<double> finite(const json* j) {
    const auto x = number_in(j != nullptr && j->is_array() && !j->empty() ? &j->front() : j);
    return x && is_finite(*x) ? x : std::nullopt;
  }

  [[nodiscard]] std::optional<double> fitness(const std::optional<field>& metrics) const {
    if (!metrics || !check_evaluation(**metrics)) return std::nullopt;
    if (const auto combined = metrics->find("combined_score")) return finite(&**combined);
    moments all, features;
    for (const auto& [name, f] : metrics->members()) {
      if (f->is_string() && number_in(&*f) && !finite(&*f)) return std::nullopt;
      if (f->is_number()) (features_.contains(name) ? features : all).add(f.as<double>());
    }
    if (all.count == 0) all = features;
    return all.count > 0 && is_finite(all.mean) ? std::optional(all.mean) : std::nullopt;
  }

  /// Adds what is not known yet.
  void merge(trajectory& into, program p, const std::optional<field>& code) {
    if (code && !code->as<std::string>().empty()) p.files[""] = code->as<std::string>();
    const auto [at, added] = index_.try_emplace(p.id, into.programs.size());
    if (added) return into.programs.push_back(std::move(p));
    program& known = into.programs[at->second];
    if (known.files.empty()) known.files = std::move(p.files);
    if (known.parent.empty() && !p.parent.empty()) {
      known.parent = p.parent;
      known.generation = p.generation;
    }
  }

  void take_openevolve(const field& f, const std::string& prefix) {
    out_.format = "OpenEvolve";
    program p{.id = f[prefix + "id"].as<std::string>(),
              .score = fitness(f.find(prefix + "metrics"))};
    if (p.score && f[prefix + "metrics"].find("combined_score")) combined_.insert(p.id);
    if (prefix != "parent_") {
      f.read("generation", p.generation);
      f.read("parent_id", p.parent);
      placed_.insert(p.id);
      child_generations_[p.parent] = p.generation;
    }
    merge(out_, std::move(p), f.find(prefix + "code"));
  }

  void take_llm4ad(const field& f, const std::string& file) {
    const auto whole = f.find("program");
    const auto code = whole && **whole != json("") ? whole : f.find("function");
    program p{.score = finite(find_field(*f, "score"))};
    if (const auto order = f.find("sample_order")) {
      p.id = std::to_string(order->as<std::size_t>());
      p.generation =
          bucket_ == 0 ? 0 : (std::max<std::size_t>(order->as<std::size_t>(), 1) - 1) / bucket_;
      if (bucket_ == 0) f.read("generation", p.generation);
    } else {
      p.id = hex_text(hash_text(dump(*f)));
      p.generation = parse_number<std::size_t>(split(file, '_').back()).value_or(0);
    }
    trajectory& into = f.find("sample_order") ? out_ : populations_;
    into.format = "LLM4AD";
    merge(into, std::move(p), code);
  }

  void take(const field& f, const std::string& file) {
    if (f->is_array()) {
      for (const field& item : f.items()) take(item, file);
    } else if (f->contains("child_id")) {
      if (f.find("parent_id")) take_openevolve(f, "parent_");
      take_openevolve(f, "child_");
    } else if (f->contains("id") && f->contains("code")) {
      take_openevolve(f, "");
    } else if (f->contains("score") && f->contains("function")) {
      take_llm4ad(f, file);
    }
  }

  std::size_t bucket_;
  trajectory out_;
  trajectory populations_;
  std::map<std::string, std::size_t> index_;
  std::set<std::string> placed_;  ///< Those whose own record gave their generation.
  std::map<std::string, std::size_t> child_generations_;
  std::set<std::string> combined_;  ///< Those that worked, and have a combined score.
  std::set<std::string> features_;
  std::size_t skipped_ = 0;
  std::string first_skipped_;
};

}  // namespace detail

PLEACH_DETAIL_INLINE result<trajectory> read_trajectory(const std::filesystem::path& path,
                                                        std::size_t bucket) try {
  namespace fs = std::filesystem;
  if (!fs::exists(path)) return error{"there is no such file or folder"}.at(path.string());
  if (path.filename() == "journal.jsonl") return detail::read_journal_trajectory(path);
  if (fs::is_directory(path) && fs::exists(path / "journal.jsonl"))
    return detail::read_journal_trajectory(path / "journal.jsonl");
  std::set<std::pair<std::size_t, fs::path>>
      files;  // the shorter name first, so that 2 comes before 10
  std::set<fs::path> checkpoints;
  if (!fs::is_directory(path)) files.emplace(0, path);
  for (const auto& entry : files.empty() ? fs::recursive_directory_iterator(path)
                                         : fs::recursive_directory_iterator()) {
    const std::string folder = detail::full_path(entry.path().parent_path()).filename();
    const std::string name = entry.path().filename();
    const bool listed = (folder == "programs" || folder == "samples" || folder == "population") &&
                        name.ends_with(".json");
    if (!name.starts_with('.') && (listed || name == "evolution_trace.jsonl"))
      files.emplace(entry.path().native().size(), entry.path());
    if (folder == "programs")
      checkpoints.insert(detail::full_path(entry.path()).parent_path().parent_path());
  }
  detail::evolution_reader reader(bucket);
  for (const fs::path& checkpoint : checkpoints) reader.read_features(checkpoint / "metadata.json");
  for (const auto& [unused, file] : files) PLEACH_DETAIL_TRY(reader.read_file(file));
  auto read = files.empty() ? detail::read_program_folder(path) : std::move(reader).finish();
  PLEACH_DETAIL_TRY(read);
  trajectory found = std::move(*read);
  if (found.programs.empty() && !found.warnings.empty()) return error{found.warnings[0]};
  if (found.programs.empty())
    return error{"it holds no programs, plain or from pleach, OpenEvolve, ShinkaEvolve or LLM4AD"}
        .at(path.string());
  return found;
} catch (const std::filesystem::filesystem_error& problem) {
  return error{problem.what()};
}

}  // namespace pleach
