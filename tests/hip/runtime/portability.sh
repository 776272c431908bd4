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
    # HIP 5's headers read this macro, which Clang no longer defines.
    [[ $target == gfx9* ]] && wave=64 || wave=32
    said=$(clang++-22 -x hip --cuda-device-only -nogpulib --rocm-path=/usr --offload-arch="$target" \
      -D__AMDGCN_WAVEFRONT_SIZE=$wave -include hip/hip_runtime.h -O3 -Rpass-analysis=kernel-resource-usage \
      "${sizes[@]}" -S -o /dev/null "$file" 2>&1) || { echo "$said" >&2 && exit 1; }
    echo "$file, $target: $(grep -oE 'Occupancy.*: [0-9]+' <<<"$said")"
  done
  if [[ $file != *mfma* ]] && command -v nvcc >/dev/null; then
    nvcc -x cu -cubin "${sizes[@]}" -o /dev/null "$file"
    echo "$file, nvcc: compiled"
  fi
done
# conda-forge's HIP has no headers, so this shows only that every call still exists.
c++ "$1" build/libpleach.a -L"$2" -lamdhip64 -lhiprtc -lfmt -lz -lsqlite3 -lcurl -Wl,--allow-shlib-undefined -o /dev/null 2> >(grep -v 'not found (try' >&2)
echo "the host code links against $(basename "$(realpath "$2/libamdhip64.so")")"
