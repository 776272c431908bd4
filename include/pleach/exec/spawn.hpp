#include <pleach/exec/process_options.hpp>  // This header has moved.
