// A model from a file. This header needs libcurl: link the CMake target pleach::http.
#pragma once

#include <filesystem>
#include <pleach/agent/model.hpp>
#include <pleach/core/result.hpp>
#include <pleach/search/host.hpp>

namespace pleach::detail {

/// The model that a JSON file of at most 1 MiB describes, in the form of a spec's `model`.
result<model> read_model(const std::filesystem::path& file, const host& around = {});

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/agent/detail/read_model.ipp>
#endif
