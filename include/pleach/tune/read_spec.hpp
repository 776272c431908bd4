#include <pleach/spec/read_spec.hpp>  // This header has moved.
