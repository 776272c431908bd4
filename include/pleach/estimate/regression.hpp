#include <pleach/attribution/regression.hpp>  // This header has moved.
