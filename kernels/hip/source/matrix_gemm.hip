// y += x w' from halves into floats, on the matrix cores of gfx908 to gfx950. x is m by k, and w is
// n by k.
//
// One instruction makes a tile of MFMA by MFMA, and takes LANE_K values from each lane; 8 needs
// gfx950. A block has WAVES_M by WAVES_N waves, and each keeps WM by WN tiles. Slices of depth BK
// go through dynamic LDS, which holds STAGES of them. The blocks along z share the sum.
#define BM (WAVES_M * WM * MFMA)
#define BN (WAVES_N * WN * MFMA)
#define THREADS (64 * WAVES_M * WAVES_N)

#if MFMA == 16 && LANE_K == 4
#define multiply_add __builtin_amdgcn_mfma_f32_16x16x16f16
#elif MFMA == 32 && LANE_K == 4
#define multiply_add __builtin_amdgcn_mfma_f32_32x32x8f16
#elif MFMA == 16
#define multiply_add __builtin_amdgcn_mfma_f32_16x16x32_f16
#else
#define multiply_add __builtin_amdgcn_mfma_f32_32x32x16_f16
#endif

typedef _Float16 halves __attribute__((vector_size(2 * LANE_K)));
typedef float floats __attribute__((vector_size(4 * MFMA * MFMA / 64)));

constexpr int depth = BK / LANE_K;  // of a slice, in `halves`
constexpr int pitch = depth + 1;    // which spreads a column over the banks

/// A thread's part of a slice of `Rows` rows, on its way from memory to LDS.
template <int Rows>
struct slice_part {
  static constexpr int count = (Rows * depth + THREADS - 1) / THREADS;
  halves held[count];

  /// With zeros beyond the matrix.
  __device__ void fetch(const _Float16* matrix, int first_row, int rows, int k0, int k) {
#pragma unroll
    for (int j = 0; j < count; ++j) {
      const int i = threadIdx.x + j * THREADS;
      const int row = first_row + i / depth, at = k0 + i % depth * LANE_K;
      held[j] = halves{};
      if (i >= Rows * depth || row >= rows || at >= k) continue;
      const _Float16* from = matrix + (size_t)row * k + at;
      if (k % LANE_K == 0) {
        held[j] = *reinterpret_cast<const halves*>(from);
        continue;
      }
#pragma unroll
      for (int e = 0; e < LANE_K; ++e) {
        if (at + e < k) held[j][e] = from[e];
      }
    }
  }

  __device__ void put(halves* slice) const {
#pragma unroll
    for (int j = 0; j < count; ++j) {
      const int i = threadIdx.x + j * THREADS;
      if (i < Rows * depth) slice[i / depth * pitch + i % depth] = held[j];
    }
  }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    matrix_gemm(const _Float16* __restrict__ x, const _Float16* __restrict__ w,
                float* __restrict__ y, int m, int n, int k) {
  extern __shared__ halves lds[];
  const int m0 = blockIdx.y * BM, n0 = blockIdx.x * BN;
  const int wave = threadIdx.x / 64;
  const int top = wave / WAVES_N * WM * MFMA, left = wave % WAVES_N * WN * MFMA;
  // A lane gives values of row `line` of each operand, and gets values of column `line`.
  const int line = threadIdx.x % MFMA, group = threadIdx.x % 64 / MFMA;
  constexpr int groups = 64 / MFMA;
  const int slices = (k + BK - 1) / BK;
  const int first = slices * blockIdx.z / gridDim.z, end = slices * (blockIdx.z + 1) / gridDim.z;
  if (first == end) return;

  slice_part<BM> x_part;
  slice_part<BN> w_part;
  const auto fetch = [&](int slice) {
    x_part.fetch(x, m0, m, slice * BK, k);
    w_part.fetch(w, n0, n, slice * BK, k);
  };
  floats sums[WM][WN] = {};
  for (int slice = first; slice < end; ++slice) {
    halves* const xs = lds + slice % STAGES * (BM + BN) * pitch;
    halves* const ws = xs + BM * pitch;
    if (STAGES == 1 || slice == first) fetch(slice);
    x_part.put(xs);
    w_part.put(ws);
    __syncthreads();  // the slice is whole
    if (STAGES > 1 && slice + 1 < end) fetch(slice + 1);
#pragma unroll
    for (int step = 0; step < depth / groups; ++step) {
      const int p = step * groups + group;
#pragma unroll
      for (int tile = 0; tile < WM * WN; ++tile) {
        const int i = tile / WN, j = tile % WN;
        sums[i][j] = multiply_add(xs[(top + MFMA * i + line) * pitch + p],
                                  ws[(left + MFMA * j + line) * pitch + p], sums[i][j], 0, 0, 0);
      }
    }
    if (STAGES == 1) __syncthreads();  // with two, the next slice's barrier protects this one
  }

#pragma unroll
  for (int tile = 0; tile < WM * WN; ++tile) {
#pragma unroll
    for (int e = 0; e < MFMA / groups; ++e) {
      // The groups of lanes take turns, with four rows each.
      const int r = m0 + top + tile / WN * MFMA + (e / 4 * groups + group) * 4 + e % 4;
      const int c = n0 + left + tile % WN * MFMA + line;
      if (r >= m || c >= n) continue;
      const float sum = sums[tile / WN][tile % WN][e];
      if (gridDim.z == 1) y[(size_t)r * n + c] += sum;
      // atomicAdd would be a loop of compare and swap. The hardware's add needs y from hipMalloc.
      if (gridDim.z > 1) unsafeAtomicAdd(y + (size_t)r * n + c, sum);
    }
  }
}
