#include <pleach/attribution/plots.hpp>  // This header has moved.
