#!/usr/bin/env bash
# The time to compile the README's quick start at -O2, in seconds of the processor: with
# pleach::compiled, header-only, and with the headers of the first release. Each is the least of three
# rounds, in which they take turns with a file that only includes nlohmann/json.hpp.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive 4e9ca09 include | tar -x -C "$work"
echo '#include <nlohmann/json.hpp>' >"$work/json.cpp"
echo '#include <pleach/score.hpp>' >"$work/score.cpp"
read -ra eigen < <(pkg-config --cflags eigen3)

# seconds NAME ARGUMENT...
seconds() {
  local TIMEFORMAT="$1 %U %S"
  time "${CXX:-g++}" -std=c++20 -O2 "${eigen[@]}" -c -o /dev/null "${@:2}"
}

for _ in 1 2 3; do
  seconds json.hpp "$work/json.cpp"
  seconds score.hpp -Iinclude "$work/score.cpp"
  seconds compiled -Iinclude -DPLEACH_COMPILED examples/quickstart.cpp
  seconds header-only -Iinclude examples/quickstart.cpp
  seconds first-release -I"$work/include" examples/quickstart.cpp
done 2>&1 | awk '
  !($1 in least) { order[++count] = $1; least[$1] = $2 + $3 }
  $2 + $3 < least[$1] { least[$1] = $2 + $3 }
  END {
    for (i = 1; i <= count; ++i) {
      t = least[order[i]]
      printf "%-14s %5.1f s, %5.2f times json.hpp, %.2f of the first release\n",
        order[i], t, t / least["json.hpp"], t / least["first-release"]
    }
  }'
