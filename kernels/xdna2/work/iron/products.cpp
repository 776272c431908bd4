// The one object file that a core is linked with, for GEMM and GEMV.
#include "matrix_kernels.cpp"
#include "zero_kernels.cpp"

/// A design passes whole buffers, so the place in `y` is an argument of its own.
extern "C" void gemv_rows_from(const bfloat16* w, const bfloat16* x, float* y, unsigned first,
                               unsigned m, unsigned k) {
  gemv_rows(w, x, y + first, m, k);
}
