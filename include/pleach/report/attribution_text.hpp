#include <pleach/attribution/text.hpp>  // This header has moved.
