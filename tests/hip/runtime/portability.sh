#!/usr/bin/env bash
# Compiles the kernels for each architecture, and the host code against a newer HIP.
#   portability.sh FOLDER_OF_HEADERS_AND_DEVICE_LIBRARIES FOLDER_OF_HOST_LIBRARIES
set -euo pipefail
cd "$(dirname "$0")/../../.."
include=$1/include bitcode=$1/lib libraries=$2
version=$(sed -n 's/^#define HIP_VERSION_M\(AJ\|IN\)OR //p' "$include/hip/hip_version.h" | paste -sd.)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

fail() { echo "$1" >&2 && exit 1; }

# compile FILE TARGET MACRO...
compile() {
  local said
  said=$(clang++-22 -x hip --cuda-device-only -nogpulib -nogpuinc -isystem "$include" --offload-arch="$2" \
    -include __clang_hip_runtime_wrapper.h -include hip/hip_runtime.h -O3 \
    -Xclang -mlink-builtin-bitcode -Xclang "$bitcode/ocml.bc" -Xclang -mlink-builtin-bitcode -Xclang "$bitcode/ockl.bc" \
    -Rpass-analysis=kernel-resource-usage "${@:3}" -S -o "$scratch/code.s" "$1" 2>&1) || fail "$said"
  said=$(grep -oE 'Occupancy.*: [0-9]+' <<<"$said") # a number only if every call was resolved
  echo "${1##*/}, $2, HIP $version: $said"
}

for name in attention gemm gemv pointwise rms_norm rope; do
  file=kernels/hip/source/$name.hip
  sizes=(-DTHREADS=256 -DLANES=16)
  [[ $name != gemm ]] || sizes=(-DBM=64 -DBN=64 -DBK=16 -DTM=4 -DTN=4)
  for target in gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx1250; do compile $file $target "${sizes[@]}"; done
  if command -v nvcc >/dev/null; then
    nvcc -x cu -cubin "${sizes[@]}" -o /dev/null $file
    echo "$name.hip, nvcc: compiled"
  fi
done
for instruction in gfx{908,90a,942}:{16,32}:4 gfx950:{16,32}:{4,8}; do
  IFS=: read -r target tile lane <<<"$instruction"
  compile kernels/hip/source/matrix_gemm.hip "$target" -DMFMA="$tile" -DLANE_K="$lane" \
    -D{WAVES_M,WAVES_N,WM,WN,STAGES}=2 -DBK=32
  if ! grep -q _atomic_add_f32 "$scratch/code.s" || grep -q cmpswap "$scratch/code.s"; then
    [[ $target == gfx908 ]] || fail "split K does not use the hardware's atomic add on $target"
  fi
done

# The tests of the compiler then run with that HIP's hiprtc.
c++ -std=c++20 -Wall -Wextra -Werror -DPLEACH_COMPILED -D__HIP_PLATFORM_AMD__ -DPLEACH_SOURCE_DIR="\"$PWD\"" \
  -isystem "$include" -I. -Iinclude -isystem /usr/include/eigen3 tests/hip/runtime/{runtime,matrix}_test.cpp \
  build/libpleach.a "$libraries"/lib{amdhip64,hiprtc}.so -Wl,-rpath,"$libraries" -Wl,--allow-shlib-undefined \
  -lfmt -lz -lsqlite3 -l:libcurl.so.4 -o build/pleach-hip-newer-tests
echo "the host code compiles against HIP $version, and links to $(basename "$(realpath "$libraries/libamdhip64.so")")"
build/pleach-hip-newer-tests --test-suite=compiler,device

# The same program, before and after its hiprtc is replaced where it lies. Before HIP 7, libamdhip64
# holds a hiprtc too.
mkdir "$scratch/rocm"
cp -L "$libraries"/lib{amdhip64,hiprtc}.so.? "$scratch/rocm"
cached() {
  LD_LIBRARY_PATH=$scratch/rocm:$libraries build/pleach-hip-newer-tests --compile-into "$scratch/cache"
  find "$scratch/cache" -name '*.co' | wc -l
}
[[ $(cached) == 1 && $(cached) == 1 ]] || fail "the cache of code is not used again"
echo upgraded | tee -a "$scratch"/rocm/* >/dev/null
[[ $(cached) == 2 ]] || fail "the cache of code survives an upgrade"
echo "an upgrade of hiprtc makes the cache compile again"
