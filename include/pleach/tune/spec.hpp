#include <pleach/spec/spec.hpp>  // This header has moved.
