#include <pleach/spec/dry_run.hpp>  // This header has moved.
