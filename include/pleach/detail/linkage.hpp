// How one set of sources serves both as headers alone and as `pleach::compiled`.
//
// A public header `x.hpp` declares, and `detail/x.ipp` defines. By default the header ends by
// including that file, and its functions are inline. With PLEACH_COMPILED it does not, and the
// library holds them.
#pragma once

#ifdef PLEACH_COMPILED
#define PLEACH_DETAIL_INLINE
#else
#define PLEACH_DETAIL_INLINE inline
#endif
