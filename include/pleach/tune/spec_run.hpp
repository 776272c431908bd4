#include <pleach/spec/spec_run.hpp>  // This header has moved.
