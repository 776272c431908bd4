#!/usr/bin/env bash
# Compiles the kernels for each architecture, and links host code against another HIP.
#   portability.sh OBJECT_FILE OTHER_HIP_LIBRARY_FOLDER
set -euo pipefail
cd "$(dirname "$0")/../../.."
for file in kernels/hip/source/*.hip; do
  case ${file##*/} in
    common.hip) continue ;;
    gemm.hip) sizes=(-DBM=64 -DBN=64 -DBK=16 -DTM=4 -DTN=4) ;;
    *) sizes=(-DTHREADS=256 -DLANES=16 -DWM=2 -DWN=2 -DBK=32) ;;
  esac
  targets=(gfx90a gfx942 gfx950)
  [[ $file == *mfma* ]] && targets+=(gfx908) || targets+=(gfx1100)
  for target in "${targets[@]}"; do
    occupancy=$(clang++-22 -x hip --cuda-device-only -nogpulib --rocm-path=/usr --offload-arch="$target" \
      -include hip/hip_runtime.h -O3 -Rpass-analysis=kernel-resource-usage "${sizes[@]}" -S -o /dev/null "$file" 2>&1 |
      grep -oE 'error.*|Occupancy.*: [0-9]+')
    echo "$file, $target: $occupancy"
  done
  if [[ $file != *mfma* ]] && command -v nvcc >/dev/null; then
    nvcc -x cu -cubin "${sizes[@]}" -o /dev/null "$file"
    echo "$file, nvcc: compiled"
  fi
done
# conda-forge's HIP has no headers, so this shows only that every call still exists.
c++ "$1" -L"$2" -lamdhip64 -lhiprtc -lfmt -Wl,--allow-shlib-undefined -o /dev/null 2> >(grep -v 'not found (try' >&2)
echo "the host code links against $(basename "$(realpath "$2/libamdhip64.so")")"
