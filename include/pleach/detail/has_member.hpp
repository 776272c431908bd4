// Whether a class has a member of some name, even one that is private, overloaded or a template.
#pragma once

#include <type_traits>

namespace pleach::detail {

struct no_members {};

/// A name that both `T` and `Names` have is ambiguous here, whatever it is in `T`.
template <class T, class Names>
// NOLINTNEXTLINE(misc-multiple-inheritance)
struct with_names : std::conditional_t<std::is_class_v<T> && !std::is_final_v<T>,
                                       std::remove_cv_t<T>, no_members>,
                    Names {};

}  // namespace pleach::detail

#define PLEACH_DETAIL_HAS_MEMBER(T, Names, member) \
  (requires { &T::member; } || !requires { &::pleach::detail::with_names<T, Names>::member; })
