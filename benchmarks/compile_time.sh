#!/usr/bin/env bash
# The time to compile the README's quick start at -O2, in seconds of the processor: beside the
# implementation header, all inline, and as the last release had it. Each is the least of ROUNDS, in
# which they take turns with files that only include one header.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive e18e89c include examples/quickstart.cpp | tar -x -C "$work"
echo '#include <nlohmann/json.hpp>' >"$work/json.cpp"
echo '#include <pleach/score.hpp>' >"$work/score.cpp"
echo '#include <cmath>' >"$work/cmath.cpp"
read -ra eigen < <(pkg-config --cflags eigen3)

# seconds NAME ARGUMENT...
seconds() {
  local TIMEFORMAT="$1 %U %S"
  time "${CXX:-g++}" -std=c++20 -O2 "${eigen[@]}" -c -o /dev/null "${@:2}"
}

for _ in $(seq "${ROUNDS:-3}"); do
  seconds cmath "$work/cmath.cpp"
  seconds json.hpp "$work/json.cpp"
  seconds score.hpp -Iinclude "$work/score.cpp"
  seconds compiled -Iinclude -DPLEACH_COMPILED examples/quickstart.cpp
  seconds header-only -Iinclude examples/quickstart.cpp
  seconds released -I"$work/include" "$work/examples/quickstart.cpp"
done 2>&1 | awk '
  !($1 in least) { order[++count] = $1; least[$1] = $2 + $3 }
  $2 + $3 < least[$1] { least[$1] = $2 + $3 }
  END {
    for (i = 1; i <= count; ++i) {
      t = least[order[i]]
      printf "%-14s %6.2f s, %6.2f times cmath, %5.2f times json.hpp, %.2f of the release\n",
        order[i], t, t / least["cmath"], t / least["json.hpp"], t / least["released"]
    }
  }'
