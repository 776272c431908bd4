// libFuzzer targets for pleach's own parsers. PLEACH_FUZZ names one; run.sh runs them.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <pleach/agent/detail/chat_answer.hpp>
#include <pleach/agent/guidance/policy_file.hpp>
#include <pleach/agent/reply_log.hpp>
#include <pleach/critic/root_cause.hpp>
#include <pleach/dispatch/live_dispatch.hpp>
#include <pleach/exec/detail/secret_forms.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/hip/resources.hpp>
#include <pleach/io/profile_file.hpp>
#include <pleach/io/profiles/read_profile.hpp>
#include <pleach/io/results/completion_tokens.hpp>
#include <pleach/io/tables/game_table.hpp>
#include <pleach/io/tables/read_shapes.hpp>
#include <pleach/io/text/file.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/memory/knowledge_base.hpp>
#include <pleach/report/html.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/skill/detail/skill_files.hpp>
#include <pleach/space/detail/expression_parser.hpp>
#include <pleach/space/expressions/value_list.hpp>
#include <pleach/spec/detail/printed_outputs.hpp>
#include <pleach/spec/read_spec.hpp>
#include <pleach/study/read_study.hpp>
#include <pleach/study/read_trajectory.hpp>
#include <sstream>
#include <string>

#include "kernels/decoder/hugging_face.hpp"
#include "kernels/decoder/safetensors.hpp"
#include "kernels/decoder/vocabulary.hpp"
#include "kernels/hip/gemm_table.hpp"
#include "kernels/xdna2/kernel_table.hpp"

namespace {

using namespace pleach;
using parser = void (*)(const std::string&);

template <auto Read>
void from_stream(const std::string& text) {
  std::istringstream in(text);
  static_cast<void>(Read(in));
}

const std::filesystem::path& scratch() {
  static const auto folder = detail::scratch_folder::make().value();
  return folder.path();
}

std::filesystem::path as_file(const std::string& text) {
  detail::write_text(scratch() / "input", text).value();
  return scratch() / "input";
}

void expression(const std::string& text) {
  if (const auto parsed = detail::expression::parse(text))
    static_cast<void>((*parsed)({{"x", 3}, {"y", -0.5}, {"s", "a"}, {"n", {}}}));
  static_cast<void>(detail::value_list::parse(text));
}

void table(const std::string& text) {
  static_cast<void>(pleach::detail::read_game_table(as_file(text)));
  from_stream<read_recorded_space>(text);
  static_cast<void>(xdna2::read_rows(as_file(text), false));
}

void shapes(const std::string& text) {
  std::istringstream in(text);
  static_cast<void>(pleach::detail::read_shapes(in));
  static_cast<void>(hip_kernels::read_gemms(as_file(text), 1, true));
  live_dispatch<2> live({"a", "b"}, [](const auto& /*any*/, std::size_t /*any*/) { return true; });
  // Whatever it takes in, it must be able to save and take in again.
  if (live.load(text) && !live.load(live.save())) std::abort();
}

void results(const std::string& text) {
  static_cast<void>(read_sample(text, {"real_time", "*", {"n_gen"}, {"a.b"}}));
  static_cast<void>(detail::read_completion_tokens(text));
  const std::string_view whole = text;
  static_cast<void>(detail::printed_comparison({}, whole.substr(0, text.size() / 2),
                                               whole.substr(text.size() / 2))
                        .report());
  for (const detail::secret_place& p : detail::secret_finder::in(text))
    if (p.from + p.size > text.size()) std::abort();
}

void kernel_tuner(const std::string& text) {
  from_stream<read_recorded_space>(text);
  from_stream<pleach::detail::read_t1_space>(text);
}

void spec_text(const std::string& text) {
  // A spec can name files to read, and a fuzzer has no business outside its own folder.
  if (text.find_first_of("/\\") != std::string::npos || text.find("..") != std::string::npos)
    return;
  static_cast<void>(pleach::detail::parse_spec(text, scratch()));
  static_cast<void>(read_study(as_file(text)));
}

void journal_text(const std::string& text) {
  campaign search{proposals{}};
  static_cast<void>(journal::read(as_file(text), [&](const event& e) { return search.replay(e); }));
}

/// Whatever a patch does, the diff of its result must do the same.
void patch(const std::string& text) {
  const source_files before{{"a.c", "one\ntwo\none\n"}};
  const auto any = [](const std::string& path) { return path == "b.c"; };
  auto after = pleach::detail::apply_patch(before, text, any);
  if (!after || std::any_of(after->begin(), after->end(),
                            [](const auto& file) { return file.second.empty(); }))
    return;
  if (pleach::detail::apply_patch(before, pleach::detail::unified_diff(before, *after), any)
          .value() != *after)
    std::abort();
}

void trajectory_text(const std::string& text) {
  static_cast<void>(read_trajectory(as_file(text), 2));
}

void skill(const std::string& text) {
  const auto parsed = pleach::detail::parse_skill(text);
  for (const std::string& remedy : parsed ? parsed->remedies : std::vector<std::string>{})
    static_cast<void>(detail::apply_remedy({{"k", "a\n"}}, remedy));
}

void tensors(const std::string& text) {
  detail::write_text(scratch() / "model.safetensors", text).value();
  if (const auto file = decoder::safetensors::open(scratch()))
    static_cast<void>(detail::guarded([&] { return file->read("x", {2}); }));
}

/// The first line names one of the released samples, and the rest takes its place.
void stored(const std::string& text) {
  namespace fs = std::filesystem;
  const fs::path samples = PLEACH_SOURCE_DIR "/tests/compatibility/stored";
  const std::string name = text.substr(0, text.find('\n'));
  const auto has_name = [&](const fs::path& p) { return p.lexically_relative(samples) == name; };
  if (name == text || std::none_of(fs::recursive_directory_iterator(samples), {}, has_name) ||
      !fs::is_regular_file(samples / name))
    return;
  const fs::path run = scratch() / "run";
  const fs::path file = run / fs::path(name).filename();
  fs::remove_all(run);
  fs::copy((samples / name).parent_path(), run);
  detail::write_text(file, text.substr(name.size() + 1)).value();
  if (name.starts_with("v1/knowledge")) static_cast<void>(knowledge_base(run).recall({}));
  if (name.ends_with("policy.json")) static_cast<void>(pleach::detail::read_policy(file));
  if (name.ends_with("replies.jsonl")) static_cast<void>(recorded_model(file));
  // A study that is under way is reported from other files than a finished one.
  static_cast<void>(write_report(run, {.csv = run / "table.csv"}));
  if (fs::remove(run / "study.json") && fs::remove(run / "episodes.jsonl"))
    static_cast<void>(write_report(run));
}

void chat(const std::string& text) {
  for (const bool anthropic : {false, true})
    static_cast<void>(detail::chat_answer_reader::read(text, anthropic));
}

void logs(const std::string& text) {
  for (const bool timed_out : {false, true})
    static_cast<void>(root_cause{}.classify({.log = text, .timed_out = timed_out}));
}

void model_files(const std::string& text) {
  if (const auto config = detail::parse_json(text))
    static_cast<void>(detail::guarded([&] { return decoder::read_shape(detail::field(*config)); }));
  const decoder::vocabulary words(as_file(text));
  static_cast<void>(words.decode(words.encode("a b")));
}

void code_object(const std::string& text) {
  if (const auto used = hip::detail::resources_in(text, "k"))
    static_cast<void>(used->occupancy(256));
}

void database(const std::string& text) { static_cast<void>(read_profile_file(as_file(text))); }

parser chosen() {
  const std::map<std::string, parser> all{{"expression", expression},
                                          {"table", table},
                                          {"shapes", shapes},
                                          {"profile", from_stream<pleach::detail::read_profile>},
                                          {"results", results},
                                          {"kernel_tuner", kernel_tuner},
                                          {"spec", spec_text},
                                          {"journal", journal_text},
                                          {"patch", patch},
                                          {"skill", skill},
                                          {"npy", from_stream<pleach::detail::read_npy>},
                                          {"safetensors", tensors},
                                          {"trajectory", trajectory_text},
                                          {"stored", stored},
                                          {"chat", chat},
                                          {"logs", logs},
                                          {"model", model_files},
                                          {"code_object", code_object},
                                          {"rocpd", database}};
  const char* name = std::getenv("PLEACH_FUZZ");
  return all.at(name != nullptr ? name : "");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const parser parse = chosen();
  parse(std::string(data, data + size));
  return 0;
}
