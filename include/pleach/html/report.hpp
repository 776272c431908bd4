#include <pleach/report/html.hpp>  // This header has moved.
