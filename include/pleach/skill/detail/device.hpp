// A device that pleach knows only by the commands that build for it and run on it.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <pleach/exec/commands/command_json.hpp>
#include <pleach/exec/secrets/masked_json.hpp>
#include <pleach/io/spaces/space_json.hpp>
#include <pleach/io/text/file.hpp>
#include <pleach/measure/sample.hpp>
#include <pleach/spec/runs/input_files.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

struct device {
  std::string name = "the device";
  pleach::origin origin = origin::measured;  ///< A simulator says "modelled".
  command_template build{}, run{};
  environment_template env{};
  double timeout_s = 120;
  double build_timeout_s = 1800;
  /// How much slower than a claim the audit's own run may be, as a fraction.
  double time_tolerance = 0.25;
  std::filesystem::path folder{};  ///< What {spec_dir} stands for.
  std::string digest{};            ///< Changes with the description, or a file that it names.
  confinement confine{};           ///< With none, the pipeline decides.
};

/// Reads the words of commands, in which only {spec_dir} and the given names may stand.
struct word_reader {
  std::vector<std::string> names{};

  std::string operator()(const field& f) const {
    std::string text = word_of(f);
    const auto known = [&](std::string_view name) {
      if (name != "spec_dir" && std::ranges::find(names, name) == names.end())
        f.fail(fmt::format("{{{0}}} stands for nothing here; write {{{{{0}}}}} for the text itself",
                           name));
    };
    scan_word(text, [](std::string_view /*literal*/) {}, known);
    return text;
  }
};

/// The description, and a hash of each file in `folder` that its commands name.
inline std::string digest_of_commands(const field& description,
                                      const std::vector<command_template>& commands,
                                      const std::filesystem::path& folder) {
  file_hashes files;
  for (const command_template& command : commands) {
    add_named_files(words_in(command), folder, folder, files);
    add_installed_programs(command, files);
  }
  return hex_text(hash_text(dump(masked(*description)) + dump(json(files))));
}

/// Calls `read(top, folder)` on a JSON file, and puts the file's name before any error.
template <class Read>
auto read_description(const std::filesystem::path& file, Read read)
    -> result<decltype(read(std::declval<field>(), file))> {
  const auto text = read_text(file, 1);
  const auto document = text ? parse_json(*text) : text.error();
  const auto placed = [&](const error& e) {
    return error{secrets::all().fit_to_show(e.message)}.at(file.string());
  };
  if (!document) return placed(document.error());
  static_cast<void>(masked(*document));  // so that its secrets are known in what commands print
  auto found = guarded([&] { return read(field(*document), full_path(file).parent_path()); });
  if (!found) return placed(found.error());
  return found;
}

inline device device_from(const field& f, const std::filesystem::path& folder,
                          const word_reader& word) {
  f.allow(
      {"name", "origin", "build", "run", "env", "timeout_s", "build_timeout_s", "time_tolerance"});
  device d{.build = read_command(f.find("build"), word),
           .run = read_command(f.find("run"), word),
           .env = read_environment(f, word),
           .folder = folder};
  f.read("name", d.name);
  f.read("origin", d.origin);
  read_positive(f, "timeout_s", d.timeout_s);
  read_positive(f, "build_timeout_s", d.build_timeout_s);
  read_bounds(f, {{"time_tolerance", &d.time_tolerance}});
  d.digest = digest_of_commands(f, {d.build, d.run}, folder);
  return d;
}

inline result<device> read_device(const std::filesystem::path& file) {
  return read_description(file, [](const field& top, const std::filesystem::path& folder) {
    device d = device_from(top, folder, {});
    if (d.run.empty()) top.fail("'run' is missing");
    return d;
  });
}

}  // namespace pleach::detail
