#pragma once

#include <filesystem>
#include <pleach/agent/models/model_json.hpp>
#include <pleach/agent/models/read_model.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/folders/folders.hpp>
#include <pleach/io/text/file.hpp>
#include <pleach/io/text/json.hpp>

namespace pleach {

PLEACH_DETAIL_INLINE result<model> detail::read_model(const std::filesystem::path& file,
                                                      const host& around) {
  const auto text = detail::read_text(file, 1);
  const auto document = text ? detail::parse_json(*text) : text.error();
  const auto placed = [&](const error& e) {
    return error{detail::secrets::all().fit_to_show(e.message)}.at(file.string());
  };
  if (!document) return placed(document.error());
  const auto described = detail::guarded([&] {
    return detail::read_model(detail::field(*document), detail::full_path(file).parent_path());
  });
  if (!described) return placed(described.error());
  return described->connect(around);
}

}  // namespace pleach
