#!/usr/bin/env bash
# check.sh BUILD: uses pleach in each way that it ships, outside the checkout.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed: $BASH_COMMAND" >&2' ERR
cd "$work"

# prints TEXT COMMAND...: the command succeeds, and its output has the text in it.
prints() {
  local output
  output=$("${@:2}")
  [[ $output == *"$1"* ]] || { echo "expected '$1' from ${*:2}, and got: $output" >&2; exit 1; }
}

consume() {
  cmake -S "$source/tests/package/consumer" -B "$1" -G Ninja -DHOW="$1" -DFROM="$2" >/dev/null
  cmake --build "$1" -j "$(getconf _NPROCESSORS_ONLN)"
  prints $'fuse attention\nquantise the cache\nrewrite the allocator' "$1/score"
  "$1/full"
  echo "$1: ok"
}

cpack --config "$build/CPackConfig.cmake" -B packed >/dev/null
mkdir "another place"
tar -xf packed/pleach-*.tar.gz -C "another place" --strip-components=1
cp -r "$source/tests/compatibility/stored/v1" inputs
prints '"best":{"tile":32,"mode":"fused"}' "another place/bin/pleach" tune inputs/spec.json --dir run --json 2>/dev/null
prints run/report.html "another place/bin/pleach" report run
grep -q '4.00x faster' run/report.html
echo "the archive: ok"

cmake --install "$build" --prefix first >/dev/null
mv first moved
consume find_package "$work/moved"
find_package/guest
prints 'ship: fuse 1, tile 64' find_package/embed embedded
prints 'speed-up  2.00x' find_package/embed embedded # resumed
grep -q '"credit":{' embedded/report.html
prints $'allocations: 1\n' find_package/study studied inputs/study.json
prints 'tools: 3, the last allocations' find_package/study studied inputs/study.json
grep -q 'allocations is worth most' studied/in-cpp/report.html

# With no CMake, and nothing of pleach's but its headers.
echo '#include <pleach/implementation.hpp>' >pleach.cpp
plain=(c++ -std=c++20 -DPLEACH_COMPILED -Imoved/include)
"${plain[@]}" -I/usr/include/eigen3 -c pleach.cpp
"${plain[@]}" "$source/examples/quickstart.cpp" pleach.o -lfmt -o quickstart
echo "the implementation header: ok"

manual=$work/moved/share/doc/pleach
python3 -B "$source/tests/docs/check.py" "$manual"
cmake -S "$manual/examples/compose" -B compose -G Ninja -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
cmake --build compose -j "$(getconf _NPROCESSORS_ONLN)"
prints '-> 10,' compose/own_state
prints 'large batches: reverted; the slowest requests take too long' compose/own_critic
prints 'another document is at rank 1' compose/own_gate
prints 'x=13 y=4' compose/own_surrogate
echo "the manual and its examples: ok"

consume add_subdirectory "$source"

# A repository of the working tree, so that uncommitted changes count and no history is needed.
git init -q -b main origin
cp -r "$source"/{CMakeLists.txt,cmake,include} origin
git -C origin add .
git -C origin -c user.name=pleach -c user.email= -c commit.gpgsign=false commit -q -m 'The library'
consume FetchContent "file://$work/origin"
