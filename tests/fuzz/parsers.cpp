// libFuzzer targets for pleach's own parsers. PLEACH_FUZZ names one; seeds/ has a folder for each.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <pleach/exec/detail/scratch_folder.hpp>
#include <pleach/io/detail/file.hpp>
#include <pleach/io/detail/results/completion_tokens.hpp>
#include <pleach/io/game_table.hpp>
#include <pleach/io/read_profile.hpp>
#include <pleach/memory/journal.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/skill/skill_files.hpp>
#include <pleach/space/detail/expression_parser.hpp>
#include <pleach/space/detail/value_list.hpp>
#include <pleach/spec/read_spec.hpp>
#include <pleach/study/read_trajectory.hpp>
#include <sstream>
#include <string>

#include "kernels/decoder/safetensors.hpp"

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
  static_cast<void>(read_game_table(as_file(text)));
  from_stream<read_recorded_space>(text);
}

void results(const std::string& text) {
  static_cast<void>(read_sample(text, {"real_time", "*", {"n_gen"}, {"a.b"}}));
  static_cast<void>(detail::read_completion_tokens(text));
  static_cast<void>(detail::numbers_in(text));
}

void kernel_tuner(const std::string& text) {
  from_stream<read_recorded_space>(text);
  from_stream<read_t1_space>(text);
}

void spec_text(const std::string& text) {
  // A spec can name files to read, and a fuzzer has no business outside its own folder.
  if (text.find_first_of("/\\") == std::string::npos)
    static_cast<void>(parse_spec(text, scratch()));
}

void journal_text(const std::string& text) {
  campaign search{proposals{}};
  static_cast<void>(journal::read(as_file(text), [&](const event& e) { return search.replay(e); }));
}

/// Whatever a patch does, the diff of its result must do the same.
void patch(const std::string& text) {
  const source_files before{{"a.c", "one\ntwo\none\n"}};
  const auto any = [](const std::string& path) { return path == "b.c"; };
  auto after = apply_patch(before, text, any);
  if (!after || std::any_of(after->begin(), after->end(),
                            [](const auto& file) { return file.second.empty(); }))
    return;
  if (apply_patch(before, unified_diff(before, *after), any).value() != *after) std::abort();
}

void trajectory_text(const std::string& text) {
  static_cast<void>(read_trajectory(as_file(text), 2));
}

void skill(const std::string& text) {
  const auto parsed = parse_skill(text);
  for (const std::string& remedy : parsed ? parsed->remedies : std::vector<std::string>{})
    static_cast<void>(detail::apply_remedy({{"k", "a\n"}}, remedy));
}

void tensors(const std::string& text) {
  detail::write_text(scratch() / "model.safetensors", text).value();
  if (const auto file = decoder::safetensors::open(scratch()))
    static_cast<void>(detail::guarded([&] { return file->read("x", {2}); }));
}

parser chosen() {
  const std::map<std::string, parser> all{{"expression", expression},
                                          {"table", table},
                                          {"profile", from_stream<read_profile>},
                                          {"results", results},
                                          {"kernel_tuner", kernel_tuner},
                                          {"spec", spec_text},
                                          {"journal", journal_text},
                                          {"patch", patch},
                                          {"skill", skill},
                                          {"npy", from_stream<read_npy>},
                                          {"safetensors", tensors},
                                          {"trajectory", trajectory_text}};
  const char* name = std::getenv("PLEACH_FUZZ");
  return all.at(name != nullptr ? name : "");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const parser parse = chosen();
  parse(std::string(data, data + size));
  return 0;
}
