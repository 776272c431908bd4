#!/usr/bin/env bash
# usage: run.sh BUILD SECONDS [TARGET...]. Fuzzes each target, as many at once as there are cores.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(realpath "$1")
seconds=$2
shift 2

# The seeds that are not kept as files: the released samples, and two binary formats.
mkdir -p "$build"/corpus/{stored,rocpd,code_object}
cd "$here/../compatibility/stored"
for sample in {v1,v2,tradeoff,dispatch}/*/*.json*; do
  { echo "$sample" && cat "$sample"; } >"$build/corpus/stored/${sample//\//-}"
done
cd "$build"
rm -f corpus/rocpd/seed
python3 -c 'import sqlite3, sys; sqlite3.connect("corpus/rocpd/seed").executescript(sys.argv[1])' \
  "PRAGMA page_size = 512;
   CREATE TABLE rocpd_info_kernel_symbol(id, guid, display_name);
   CREATE TABLE rocpd_kernel_dispatch(guid, agent_id, queue_id, stream_id, kernel_id, start, end);
   INSERT INTO rocpd_info_kernel_symbol VALUES (1, 'a', 'k');
   INSERT INTO rocpd_kernel_dispatch VALUES ('a', 0, 0, 0, 1, 0, 9), ('a', 0, 0, 0, 1, 2, 3);"
clang-22 -x cl -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -c -o corpus/code_object/seed - \
  <<<'kernel void k() {}'

fuzz_one() {
  local target=$1 seeds=()
  mkdir -p "corpus/$target"
  [[ ! -d $here/seeds/$target ]] || seeds=("$here/seeds/$target")
  PLEACH_FUZZ=$target ./pleach-fuzz "corpus/$target" "${seeds[@]}" -max_total_time="$seconds" \
    -timeout=20 -artifact_prefix="$target-" 2>"$target.log" || { tail -n 40 "$target.log" && return 1; }
  echo "$target: $(tail -n 1 "$target.log")"
}
export -f fuzz_one
export here seconds

(($# > 0)) || set -- stored rocpd code_object "$here"/seeds/*
printf '%s\n' "${@##*/}" | xargs -n 1 -P "$(getconf _NPROCESSORS_ONLN)" bash -c 'fuzz_one "$1"' -
