#pragma once

#include <istream>
#include <pleach/detail/linkage.hpp>
#include <pleach/io/spaces/space_json.hpp>
#include <pleach/io/spaces/t1_as_spec.hpp>
#include <pleach/io/spaces/t1_space.hpp>

namespace pleach {

PLEACH_DETAIL_INLINE result<space> detail::read_t1_space(std::istream& in) {
  const auto as_spec = detail::read_t1_as_spec(in);
  PLEACH_DETAIL_TRY(as_spec);
  detail::spellings unused;
  return detail::guarded([&] { return detail::read_space(detail::field(*as_spec), unused); });
}

}  // namespace pleach
