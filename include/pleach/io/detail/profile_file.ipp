#pragma once

#include <pleach/detail/linkage.hpp>
#include <pleach/io/gzip.hpp>
#include <pleach/io/profile_file.hpp>
#include <pleach/io/profiles/read_profile.hpp>

#ifdef PLEACH_SQLITE
#include <pleach/io/profiles/rocpd.hpp>
#endif

namespace pleach {

PLEACH_DETAIL_INLINE result<kernel_times> read_profile_file(const std::filesystem::path& path) {
#ifdef PLEACH_SQLITE
  if (detail::is_database(path)) {
    auto times = detail::rocpd_reader(path).read();
    if (!times) return times.error().at(path.string());
    return times;
  }
#endif
  return read_file(path, detail::read_profile);
}

}  // namespace pleach
