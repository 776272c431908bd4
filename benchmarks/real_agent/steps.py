"""Six small kernels, and versions of them in which one function is slow or broken.

As a program, it is the study's coder: it rewrites the function that the plan names.
"""

import re
import sys
from pathlib import Path

EACH = "for (int i = 0; i < n * n; ++i)"
# For each function on an n by n matrix x, a good body and a slow one.
STEPS = {
    "cube": (f"{EACH} x[i] = x[i] * x[i] * x[i];", f"{EACH} x[i] = powl(x[i], 3.0L);"),
    "root": (f"{EACH} x[i] = sqrtf(x[i]);", f"{EACH} x[i] = powl(x[i], 0.5L);"),
    "invert": (f"{EACH} x[i] = 1 / (x[i] + 1);", f"{EACH} x[i] = expl(-logl(x[i] + 1));"),
    "halve": (f"{EACH} x[i] = x[i] / 2;", f"{EACH} x[i] = expl(logl(x[i]) - logl(2));"),
    "shift": (f"{EACH} x[i] = x[i] + 1;", f"{EACH} x[i] = logl(expl(x[i]) * expl(1));"),
    "soften": (f"{EACH} x[i] = x[i] / (x[i] + 1);", f"{EACH} x[i] = 1 / (1 + expl(-logl(x[i])));"),
    "length": (f"{EACH} x[i] = sqrtf(x[i] * x[i] + 1);", f"{EACH} x[i] = coshl(asinhl(x[i]));"),
    "square": (f"{EACH} x[i] = x[i] * x[i];", f"{EACH} x[i] = expl(2 * logl(x[i]));"),
}
KERNELS = {
    "a": ["cube", "shift", "root", "halve"],
    "b": ["soften", "square", "length", "invert"],
    "c": ["root", "invert", "cube", "soften"],
    "d": ["halve", "length", "shift", "square"],
    "e": ["length", "cube", "invert", "shift"],
    "f": ["square", "halve", "soften", "root"],
}
HARNESS = """#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#define STEP(f) void f(float*, int); start = now(); f(x, n); took[count] = now() - start; \\
  names[count++] = #f;
static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec * 1e3 + t.tv_nsec * 1e-6;
}
int main(int argc, char** argv) {
  const char mode = argv[argc - 1][0], *names[4];
  int n = mode == 'o' ? 8 : 200, count = 0;
  float* x = malloc(sizeof(float) * n * n);
  double start, took[4];
  for (int i = 0; i < n * n; ++i) x[i] = 1 + i % 13 / 13.0f;
  STEPS
  if (mode == 't') printf("{\\"ms\\": %g}\\n", took[0] + took[1] + took[2] + took[3]);
  for (int i = 0; mode == 'p' && i < 4; ++i)
    printf("%s\\"%s\\": %g%s", i ? ", " : "{", names[i], took[i], i == 3 ? "}\\n" : "");
  for (int i = 0; mode == 'o' && i < n * n; ++i) printf("%.7g\\n", x[i]);
  free(x);
}
"""
MAKEFILE = """override CFLAGS += -O3 -fno-math-errno
harness: harness.o kernel.o
\t$(CC) $(LDFLAGS) -o $@ $^ -lm
"""


def function(name: str, body: str) -> str:
    return f"void {name}(float* x, int n) {{\n  {body}\n}}\n"


def program(bodies: dict[str, str]) -> str:
    return "#include <math.h>\n" + "".join(function(*each) for each in bodies.items())


def write_kernel(kernel: str, folder: Path) -> None:
    """Leaves source/, whose functions are all slow, and programs/, with one flaw in each."""
    names = KERNELS[kernel]
    good = {name: STEPS[name][0] for name in names}
    files = {
        "source/kernel.c": program({name: STEPS[name][1] for name in names}),
        "source/harness.c": HARNESS.replace("STEPS", " ".join(f"STEP({n})" for n in names)),
        "source/Makefile": MAKEFILE,
    }
    for name in names:
        flawed = {
            "slow": STEPS[name][1],
            "misspelt": good[name].replace("x[i] =", "y[i] ="),
            "overrun": good[name].replace("i < n", "i <= n").replace("i = 0", "i = 1"),
        }
        for flaw, body in flawed.items():
            files[f"programs/{name}-{flaw}.c"] = program(good | {name: body})
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def follow_plan(prompt: str, source: Path) -> None:
    chosen = re.search(r"^# Plan\nThe function to rewrite is `(\w+)`", prompt, re.M)
    if chosen and (name := chosen[1]) in STEPS:
        # The comment makes it a change even where the function was good already.
        better = function(name, STEPS[name][0] + "  // rewritten")
        source.write_text(re.sub(rf"void {name}\(.*\n.*\n}}\n", better, source.read_text()))


if __name__ == "__main__":
    follow_plan(sys.stdin.read(), Path("kernel.c"))
