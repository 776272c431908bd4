#include <pleach/spec/spec_on_slurm.hpp>  // This header has moved.
