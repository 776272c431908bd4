// A spec's best state in the forms in which it is deployed.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <pleach/core/text.hpp>
#include <pleach/io/settings_header.hpp>
#include <pleach/memory/storage/output_folder.hpp>
#include <pleach/spec/detail/patch_series.hpp>
#include <pleach/spec/detail/spelt_json.hpp>
#include <pleach/spec/detail/step_runner.hpp>
#include <pleach/spec/runs/input_files.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pleach::detail {

/// The commands and the environment of one state. What only a campaign can fill in stays a
/// placeholder, and a secret becomes one: `{port}` in JSON, and `$PLEACH_PORT` in a script.
class deployment {
 public:
  deployment(const spec& source, const summary& outcome)
      : source_(source),
        outcome_(outcome),
        settings_(outcome.best.value().settings()),
        values_(parameter_words(settings_, source.commands.spelt)) {
    values_["spec_dir"] = {source.folder.string()};
    for (const std::string name : {"dir", "port", "slot", "seed"})
      values_.try_emplace(name, 1, marked(name));
  }

  [[nodiscard]] json as_json() const {
    const auto shown = [](std::string_view word) {
      return render(
          word, [](std::string_view text) { return std::string(text); },
          [](std::string_view name) { return fmt::format("{{{}}}", name); });
    };
    json out{{"parameters", to_json(settings_, source_.commands.spelt)},
             {"speedup", to_json(outcome_.speedup)},
             {"origin", name(outcome_.origin)},
             {"confirmed", outcome_.confirmed},
             {"notes", outcome_.notes},
             {"env", json::object()}};
    for (const auto& [name, text] : variables())
      out["env"][name] = text ? json(shown(*text)) : json();
    for (const auto& [step, argv] : commands()) {
      for (const std::string& word : argv) out[step].push_back(shown(word));
    }
    return out;
  }

  [[nodiscard]] std::string as_script() const {
    std::string out =
        comments() +
        "# Source this file, then call its functions. They pass further arguments on.\n";
    out += fmt::format(
        R"(: "${{PLEACH_DIR:=.}}" "${{PLEACH_PORT:={}}}" "${{PLEACH_SLOT:=0}}" "${{PLEACH_SEED:=0}}")"
        "\n",
        source_.commands.slots[0].port.value_or(8000));
    std::string unset, set;  // by env(1), for the names that a shell will not take
    for (const auto& [name, text] : variables()) {
      if (text == marked(join(words_of_name(name), "_")) && is_secret(name, "some value")) {
        out += comment_line("#", name + " is a secret, so set it yourself.");
        continue;
      }
      const std::string word = shell_word(text ? name + "=" + *text : name);
      if (is_shell_variable(name))
        out += (text ? "export " : "unset ") + word + "\n";
      else if (text)
        set += " " + word;
      else
        unset += " -u " + word;
    }
    for (const auto& [step, argv] : commands()) {
      out += "pleach_" + step + "() {";
      if (!unset.empty() || !set.empty()) out += fmt::format(" env{} --{}", unset, set);
      for (const std::string& word : argv) out += " " + shell_word(word);
      out += " \"$@\"; }\n";
    }
    return out;
  }

  [[nodiscard]] std::string as_header() const { return settings_header(settings_, provenance()); }

  /// For a script or a patch.
  [[nodiscard]] std::string comments() const {
    const std::string lines = provenance();
    std::string out;
    for (const std::string_view line : split(lines, '\n')) out += comment_line("#", line);
    return out;
  }

 private:
  /// No word of a spec holds a NUL, so it can mark a placeholder.
  static std::string marked(const std::string& name) { return '\0' + name + '\0'; }

  static std::string for_secret(const std::string& name, std::string_view /*value*/) {
    return marked(name);
  }

  [[nodiscard]] environment variables() const {
    environment_template env = source_.commands.env;
    for (auto& [name, text] : env) text = secrets::all().mask(name, text, for_secret);
    return expand(env, values_);
  }

  [[nodiscard]] std::vector<std::string> arguments(const command_template& command) const {
    const std::vector<std::string> words = secrets::all().mask(words_in(command), for_secret);
    command_template shown = command;
    auto next = words.begin();
    for (word_group& group : shown) {
      for (std::string& word : group) word = *next++;
    }
    return expand(shown, values_);
  }

  template <class Text, class Name>
  static std::string render(std::string_view word, Text text, Name name) {
    std::string out;
    bool is_name = true;
    for (const std::string_view piece : split(word, '\0')) {
      is_name = !is_name;
      out += is_name ? name(piece) : text(piece);
    }
    return out;
  }

  static bool is_shell_variable(const std::string& name) {
    constexpr std::array read_only{"UID", "EUID", "PPID", "SHELLOPTS", "BASHOPTS", "BASH_VERSINFO"};
    return !is_digit(name[0]) && std::all_of(name.begin(), name.end(), is_word) &&
           std::count(read_only.begin(), read_only.end(), name) == 0;
  }

  static std::string shell_word(std::string_view word) {
    const auto quoted = [](std::string_view text) {
      return text.empty() ? std::string() : "'" + join(split(text, '\''), R"('\'')") + "'";
    };
    const auto variable = [](std::string_view name) {
      std::string upper(name);
      for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
      return "\"$PLEACH_" + upper + "\"";
    };
    return word.empty() ? "''" : render(word, quoted, variable);
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::vector<std::string>>> commands() const {
    const command_set& c = source_.commands;
    std::vector<std::pair<std::string, std::vector<std::string>>> all;
    if (!c.build.empty()) all.emplace_back("build", arguments(c.build));
    if (c.measures())
      all.emplace_back("run", arguments(c.serve ? c.serve->command : c.measure.command));
    return all;
  }

  [[nodiscard]] std::string provenance() const {
    return fmt::format("Written by pleach: {} over the baseline, {}, on {}.\n{}",
                       speedup_text(outcome_.speedup), name(outcome_.origin),
                       printable(source_.knowledge.hardware),
                       trim(standing_text(outcome_.confirmed, outcome_.notes)));
  }

  const spec& source_;
  const summary& outcome_;
  configuration settings_;
  bindings values_;
};

inline constexpr std::array best_files{"best.json", "best.sh", "best.hpp", "best.patch"};

inline result<> write_best(const spec& source, const summary& outcome, output_folder& out) {
  const deployment best(source, outcome);
  if (source.editable) {
    const auto files = source.editable->files_of(*outcome.best);
    PLEACH_DETAIL_TRY(files);
    const std::string diff = unified_diff(source.editable->original(), *files);
    PLEACH_DETAIL_TRY(out.write("best.patch", diff.empty() ? "" : best.comments() + diff));
  }
  PLEACH_DETAIL_TRY(out.write("best.json", dump(best.as_json(), 2) + "\n"));
  if (source.editable && !source.agents) return {};  // patches from outside set no parameter
  PLEACH_DETAIL_TRY(out.write("best.sh", best.as_script()));
  return out.write("best.hpp", best.as_header());
}

/// With no best state, or if it cannot be written, no earlier one's files stay to pass for it.
/// `prefix` and `earned` are as for a `patch_series`.
inline result<> export_best(const spec& source, const summary& outcome, const tree& t,
                            const std::filesystem::path& dir, const std::string& prefix,
                            const credit* earned = nullptr) {
  output_folder out(dir, source.say);
  result<> written = outcome.best ? write_best(source, outcome, out) : result<>();
  if (!outcome.best || !written) {
    for (const char* name : best_files) out.remove(name);
  }
  if (!source.editable) return written;
  const auto mails = outcome.best ? patch_series(source, outcome, t, prefix, earned).mails()
                                  : std::map<std::string, std::string>{};
  PLEACH_DETAIL_TRY(mails);
  for (const std::filesystem::path& file : sandbox_view::entries_of(dir / "patches")) {
    if (file.extension() == ".patch" && !mails->contains(file.filename()))
      out.remove("patches/" + file.filename().string());
  }
  for (const auto& [name, text] : *mails) PLEACH_DETAIL_TRY(out.write("patches/" + name, text));
  return written;
}

}  // namespace pleach::detail
