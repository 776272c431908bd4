#pragma once

#include <filesystem>
#include <pleach/agent/detail/model_json.hpp>
#include <pleach/agent/read_model.hpp>
#include <pleach/detail/linkage.hpp>
#include <pleach/exec/detail/folders.hpp>
#include <pleach/io/detail/file.hpp>
#include <pleach/io/detail/json.hpp>

namespace pleach {

PLEACH_DETAIL_INLINE result<model> read_model(const std::filesystem::path& file,
                                              const host& around) {
  const auto text = detail::read_text(file, 1);
  const auto document = text ? detail::parse_json(*text) : text.error();
  if (!document) return document.error().at(file.string());
  const auto described = detail::guarded([&] {
    return detail::read_model(detail::field(*document), detail::full_path(file).parent_path());
  });
  if (!described) return described.error().at(file.string());
  return described->connect(around);
}

}  // namespace pleach
