// y = x w' from halves into floats, on the matrix cores of gfx908 to gfx950. Four waves stand two
// by two, and each keeps WM by WN tiles of 16 by 16. Slices of depth BK go through LDS.
typedef _Float16 halves __attribute__((vector_size(8)));
typedef float floats __attribute__((vector_size(16)));

static __device__ __forceinline__ halves load_halves(const _Float16* matrix, int row, int rows,
                                                     int at, int k) {
  halves v = {};
  if (row >= rows) return v;
  matrix += (size_t)row * k;
  if (k % 4 == 0 && at < k) return *reinterpret_cast<const halves*>(matrix + at);
  for (int i = 0; i < 4; ++i) {
    if (at + i < k) v[i] = matrix[at + i];
  }
  return v;
}

extern "C" __global__ void __launch_bounds__(256)
    mfma_gemm(const _Float16* __restrict__ x, const _Float16* __restrict__ w, float* __restrict__ y,
              int m, int n, int k) {
  constexpr int depth = BK / 4;
  __shared__ halves xs[32 * WM][depth + 1], ws[32 * WN][depth + 1];
  const int m0 = blockIdx.y * 32 * WM, n0 = blockIdx.x * 32 * WN;
  const int top = threadIdx.x / 128 * 16 * WM, left = threadIdx.x / 64 % 2 * 16 * WN;
  // A lane gives four values of row `line` of each operand, and gets four rows of column `line`.
  const int line = threadIdx.x % 16, quarter = threadIdx.x % 64 / 16;
  floats sums[WM][WN] = {};
  for (int k0 = 0; k0 < k; k0 += BK) {
    for (int i = threadIdx.x; i < 32 * WM * depth; i += 256)
      xs[i / depth][i % depth] = load_halves(x, m0 + i / depth, m, k0 + i % depth * 4, k);
    for (int i = threadIdx.x; i < 32 * WN * depth; i += 256)
      ws[i / depth][i % depth] = load_halves(w, n0 + i / depth, n, k0 + i % depth * 4, k);
    __syncthreads();
    for (int p = quarter; p < depth; p += 4) {
      for (int i = 0; i < WM; ++i) {
        for (int j = 0; j < WN; ++j)
          sums[i][j] = __builtin_amdgcn_mfma_f32_16x16x16f16(
              xs[top + 16 * i + line][p], ws[left + 16 * j + line][p], sums[i][j], 0, 0, 0);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int tile = 0; tile < WM * WN; ++tile) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int r = m0 + top + tile / WN * 16 + 4 * quarter + i,
                c = n0 + left + tile % WN * 16 + line;
      if (r < m && c < n) y[(size_t)r * n + c] = sums[tile / WN][tile % WN][i];
    }
  }
}
