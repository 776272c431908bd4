// Writes a design's folder, and never over a file that someone has written or edited.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <pleach/agent/edits/write_changes.hpp>
#include <pleach/io/text/file.hpp>
#include <pleach/skill/digest.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/xdna2/device.hpp"

namespace xdna2 {

/// Returns the names of the files. Throws, before it writes anything, if one is in the way.
inline std::vector<std::string> export_to(const std::filesystem::path& folder, const design& d,
                                          const pleach::source_files& workspace) {
  namespace fs = std::filesystem;
  const fs::path receipt = folder / ".exported";  // a line for each file, as it was written
  const auto line_for = [&](const std::string& name) {
    return pleach::digest_of_path(folder / name) + " " + name;
  };
  const std::string before =
      fs::exists(receipt) ? or_throw(pleach::detail::read_text(receipt, 1)) : "";
  const auto is_as_exported = [&](const std::string& name) {
    return before.find(line_for(name)) != std::string::npos;
  };

  pleach::source_files files = program_of(d, workspace);
  std::vector<std::string> names{"reference.npy", d.inputs[0].name + ".npy",
                                 d.inputs[1].name + ".npy"};
  for (const auto& [name, unused] : files) names.push_back(name);
  std::ranges::sort(names);
  for (const std::string& name : names) {
    if (fs::exists(folder / name) && !is_as_exported(name))
      require(fmt::format("{} is not as an export left it; move it, or name another folder",
                          (folder / name).string()));
  }

  design_sample sample = sample_for(d, 0);
  files.merge(sample.inputs);
  files["reference.npy"] = npy_file(d.output.shape, sample.reference);
  fs::create_directories(folder);
  pleach::source_files earlier;  // another kernel's files go, unless they were edited
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (before.find(name) != std::string::npos && is_as_exported(name)) earlier[name];
  }
  or_throw(pleach::detail::write_changes(folder, earlier, files));
  std::string lines;
  for (const std::string& name : names) lines += line_for(name) + "\n";
  or_throw(pleach::detail::write_text(receipt, lines));
  return names;
}

}  // namespace xdna2
