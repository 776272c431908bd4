#include <pleach/spec/command_target.hpp>  // This header has moved.
