#pragma once

#include <filesystem>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/folders/scratch_folder.hpp>
#include <pleach/hip/worker.hpp>
#include <pleach/memory/codecs/codec.hpp>
#include <pleach/memory/codecs/event_codec.hpp>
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

PLEACH_DETAIL_INLINE hip::detail::launch_result launch_in_worker(
    const std::vector<std::string>& command, double timeout_s, const hip::kernel_source& source,
    const hip::geometry& g, std::vector<hip::argument>& arguments) {
  const auto folder = scratch_folder::make();
  const result<> sent =
      !folder ? folder.error()
              : write_packed(folder->path() / "launch",
                             {source.name, source.text, source.headers, encode(source.defines),
                              g.grid, g.block, pack(arguments), g.lds_bytes});
  if (!sent) return {.failure = failure{.message = sent.error().message, .machine_fault = true}};
  std::vector<std::string> argv = command;
  argv.push_back(folder->path() / "launch");
  if (auto failed = run_process(argv, {.timeout_s = timeout_s}).failure)
    return {.failure = std::move(failed)};
  const auto answer = read_packed(argv.back());
  hip::detail::launch_result out;
  const result<> read = !answer ? answer.error() : guarded([&] {
    const field f(*answer);
    if (const auto failed = f.find("failure")) decode(*failed, out.failure);
    f.read("seconds", out.seconds);
    f.read("origin", out.origin);
    arguments = unpack(*f["arguments"]);
  });
  return read
             ? out
             : hip::detail::launch_result{.failure = failure{.message = "the worker gave no result",
                                                             .machine_fault = true}};
}

PLEACH_DETAIL_INLINE result<> serve_launch_file(const std::filesystem::path& path,
                                                const launcher& launch) {
  const auto asked = read_packed(path);
  PLEACH_DETAIL_TRY(asked);
  const auto answer = guarded([&] {
    hip::kernel_source source{.name = asked->at(0), .text = asked->at(1), .headers = asked->at(2)};
    decode(field(asked->at(3)), source.defines);
    std::vector<hip::argument> arguments = unpack(asked->at(6));
    const hip::detail::launch_result r =
        launch(source, {asked->at(4), asked->at(5), asked->at(7)}, arguments);
    return json{{"failure", encode(r.failure)},
                {"seconds", r.seconds},
                {"origin", name(r.origin)},
                {"arguments", pack(arguments)}};
  });
  PLEACH_DETAIL_TRY(answer);
  return write_packed(path, *answer);
}

}  // namespace pleach::detail
