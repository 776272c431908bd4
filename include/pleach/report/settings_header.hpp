#include <pleach/io/settings_header.hpp>  // This header has moved.
