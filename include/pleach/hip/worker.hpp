// A device in a process of its own for each launch, so that no fault can poison the caller's
// context.
#pragma once

#include <filesystem>
#include <optional>
#include <pleach/exec/process.hpp>
#include <pleach/exec/detail/scratch_folder.hpp>
#include <pleach/hip/launch.hpp>
#include <pleach/memory/detail/event_codec.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace pleach::detail {

inline json pack(const std::vector<hip::argument>& arguments) {
  json all = json::array();
  for (const hip::argument& a : arguments)
    all.push_back({a.role, a.type, json::binary({a.bytes.begin(), a.bytes.end()})});
  return all;
}

inline std::vector<hip::argument> unpack(const json& all) {
  std::vector<hip::argument> arguments;
  for (const json& a : all)
    arguments.emplace_back(a.at(0), std::span<const float>{}, a.at(1))
        .bytes.assign(a.at(2).get_binary().begin(), a.at(2).get_binary().end());
  return arguments;
}

inline result<> write_packed(const std::filesystem::path& path, const json& j) {
  std::string bytes;
  json::to_msgpack(j, bytes);
  return write_text(path, bytes);
}

inline result<json> read_packed(const std::filesystem::path& path) {
  const auto bytes = read_bytes(path, 1U << 16U);
  PLEACH_DETAIL_TRY(bytes);
  return guarded([&] { return json::from_msgpack(*bytes); });
}

}  // namespace pleach::detail

namespace pleach::hip {

/// `Local` only compiles and prunes. Each launch pays for a process and a context.
template <device Local>
struct worker {
  Local local;
  /// A program that calls `serve_launch` with the path that is added as its last argument.
  std::vector<std::string> command;
  double timeout_s = 60;

  [[nodiscard]] std::string architecture() const { return local.architecture(); }
  std::optional<failure> prepare(const kernel_source& source, const geometry& g) {
    return local.prepare(source, g);
  }

  launch_result run(const kernel_source& source, const geometry& g,
                    std::vector<argument>& arguments) const {
    using namespace pleach::detail;
    const auto folder = scratch_folder::make();
    const result<> sent =
        !folder ? folder.error()
                : write_packed(folder->path() / "launch",
                               {source.name, source.text, source.headers, encode(source.defines),
                                g.grid, g.block, pack(arguments)});
    if (!sent) return {failure{.message = sent.error().message, .machine_fault = true}};
    std::vector<std::string> argv = command;
    argv.push_back(folder->path() / "launch");
    if (auto failed = run_process(argv, {.timeout_s = timeout_s}).failure)
      return {std::move(failed)};
    const auto answer = read_packed(argv.back());
    launch_result out;
    const result<> read = !answer ? answer.error() : guarded([&] {
      const field f(*answer);
      if (const auto failed = f.find("failure")) decode(*failed, out.failure);
      f.read("seconds", out.seconds);
      f.read("origin", out.origin);
      arguments = unpack(*f["arguments"]);
    });
    return read ? out
                : launch_result{
                      failure{.message = "the worker gave no result", .machine_fault = true}};
  }
};

template <device Device>
result<> serve_launch(Device& on, const std::filesystem::path& path) {
  using namespace pleach::detail;
  const auto asked = read_packed(path);
  PLEACH_DETAIL_TRY(asked);
  const auto answer = guarded([&] {
    kernel_source source{asked->at(0), asked->at(1), asked->at(2)};
    decode(field(asked->at(3)), source.defines);
    std::vector<argument> arguments = unpack(asked->at(6));
    const launch_result r = on.run(source, {asked->at(4), asked->at(5)}, arguments);
    return json{{"failure", encode(r.failure)},
                {"seconds", r.seconds},
                {"origin", name(r.origin)},
                {"arguments", pack(arguments)}};
  });
  PLEACH_DETAIL_TRY(answer);
  return write_packed(path, *answer);
}

}  // namespace pleach::hip
