// A model as a spec describes it.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <pleach/agent/chat_model.hpp>
#include <pleach/agent/command_model.hpp>
#include <pleach/agent/models/model_spec.hpp>
#include <pleach/agent/prompting/compose.hpp>
#include <pleach/agent/reply_log.hpp>
#include <pleach/exec/secrets/masked_json.hpp>
#include <pleach/io/keys/spec_keys.hpp>
#include <pleach/io/text/json.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

inline std::string path_in_url(const std::string& url) {
  const std::size_t scheme = url.find("://");
  return url.substr(
      std::min(url.find('/', scheme == std::string::npos ? 0 : scheme + 3), url.size()));
}

inline model_spec read_batch_model(const field& f, const std::filesystem::path& folder) {
  f.allow({"batch", "name", "max_tokens", "temperature", "extra"});
  model_spec m;
  json settings = json::object();
  if (f.find("max_tokens")) {
    read_positive(f, "max_tokens", m.max_tokens.emplace());
    settings["max_completion_tokens"] = *m.max_tokens;
  }
  if (const auto temperature = f.find("temperature"))
    settings["temperature"] = temperature->as<double>();
  if (const auto extra = f.find("extra")) {
    extra->expect((*extra)->is_object(), "an object");
    settings.update(**extra);
  }
  m.batch = {.replies = folder / f["batch"].as<std::string>(),
             .name = f["name"].as<std::string>(),
             .settings = dump(settings)};
  const std::string shown = dump(masked(settings));
  m.identity = m.anywhere = dump({"batch", m.batch->name, shown});
  m.in_words = m.batch->name + ", asked in batches" +
               (settings.empty() ? "" : " with the settings " + shown);
  m.connect = [](const host& /*unused*/) -> result<model> {
    return error{"'batch' is for a study; a search needs each reply before its next prompt"};
  };
  return m;
}

inline model_spec read_model(const field& f, const std::filesystem::path& folder) {
  f.expect(f->is_object(), "an object");
  if (f.find("batch")) return read_batch_model(f, folder);
  // Patience and keys do not change what a model says.
  json lasting = masked(*f);
  for (const char* key : {"key_variable", "timeout_s", "patience_s", "description"})
    lasting.erase(key);
  model_spec m{.identity = dump(lasting), .folder = folder};
  if (const auto url = f.find("url"))
    lasting["url"] = path_in_url(secrets::all().mask("", url->as<std::string>()));
  m.anywhere = dump(lasting);
  f.read("command", m.words);
  const auto common = [&](auto& options) {
    f.read("key_variable", options.key_variable);
    read_positive(f, "timeout_s", options.timeout_s);
    f.read("patience_s", options.patience_s);
  };
  if (const auto path = f.find("replies")) {
    f.allow(keys_of("replies"));
    m.words = {path->as<std::string>()};
    m.in_words = "the replies recorded in " + m.words[0];
    m.connect = [file = folder / path->as<std::string>()](const host& /*unused*/) {
      return recorded_model(file);
    };
  } else if (f.find("command")) {
    f.allow(keys_of("program"));
    command_model_options options;
    for (const std::string& word : f["command"].as<std::vector<std::string>>())
      options.command.push_back(fill(word, "spec_dir", folder.string()));
    m.in_words = fmt::format("the command '{}'", join(secrets::all().mask(m.words), " "));
    common(options);
    m.connect = [options](const host& around) mutable {
      options.host = around;
      return command_model(options);
    };
  } else {
    f.allow(keys_of("server"));
    chat_model_options options{.url = f["url"].as<std::string>(),
                               .name = f["name"].as<std::string>()};
    if (options.url.find('@') != std::string::npos)
      f["url"].fail("it holds a password; give the key through key_variable");
    f.read("api", options.api);
    read_positive(f, "max_tokens", options.max_tokens);
    if (f.find("max_tokens")) options.reasoning_tokens = options.max_tokens;
    f.read("temperature", options.temperature);
    if (const auto extra = f.find("extra")) options.extra = dump(**extra);
    m.max_tokens = options.max_tokens;
    m.in_words =
        fmt::format("{}, with replies of up to {} tokens, {}{}", options.name, options.max_tokens,
                    options.temperature ? fmt::format("at temperature {}", *options.temperature)
                                        : "at the server's own temperature",
                    f.find("extra") ? ", and the settings " + dump(lasting["extra"]) : "");
    common(options);
    m.connect = [options](const host& around) mutable {
      options.host = around;
      return chat_model(options);
    };
  }
  return m;
}

}  // namespace pleach::detail
