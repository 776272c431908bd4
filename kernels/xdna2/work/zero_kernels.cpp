// L1 holds whatever was there before, so a sum needs a kernel to start it. Each count is a multiple
// of 32.
#include <aie_api/aie.hpp>

extern "C" void zero_sums(float* sums, unsigned count) {
  for (unsigned i = 0; i < count; i += 16) aie::store_v(sums + i, aie::zeros<float, 16>());
}

extern "C" void zero_values(bfloat16* values, unsigned count) {
  for (unsigned i = 0; i < count; i += 32) aie::store_v(values + i, aie::zeros<bfloat16, 32>());
}
