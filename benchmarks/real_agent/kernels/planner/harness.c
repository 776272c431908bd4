#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
typedef struct Planner Planner;
typedef int64_t Stage(Planner *);
Planner *planner_create(void);
void planner_destroy(Planner *);
int64_t planner_load(Planner *, const int32_t *, int);
Stage planner_order, planner_infer, planner_cse, planner_prune, planner_fuse, planner_liveness,
    planner_assign, planner_estimate, planner_emit;
enum { INPUT, WEIGHT, ADD, MUL, MAXIMUM, RELU, EXP, TANH, CAST, MATMUL, REDUCE, TRANSPOSE,
       RESHAPE, CONCAT, GRAPHS = 4, STAGES = 10 };
static int32_t rec[4000][11], count;
static uint32_t seed = 20931;
static int rnd(int n) { return (int)((seed = seed * 1664525u + 1013904223u) >> 12) % n; }
static int node(int op, int a, int b, int c, int nattr, int x, int y, int z) {
    memcpy(rec[count], (int32_t[11]){op, op == CAST ? 0 : 1, 0, nattr, a, b, c, x, y, z}, 44);
    return count++;
}
static int op2(int op, int a, int b) { return node(op, a, b, 0, 0, 0, 0, 0); }
static int dense(int x, int d, int e) { return op2(MATMUL, x, node(WEIGHT, 0, 0, 0, 2, d, e, 0)); }
static void generate(void) { /* a deep stack of factorized projections, with a few extras */
    count = 0;
    int b = 2 + rnd(3), t = 128 * (2 + rnd(3)), d = 512, x = node(INPUT, 0, 0, 0, 3, b, t, d);
    for (int layer = 0; layer < 44; layer++) {
        int y = x, e = d, kind = rnd(8);
        for (int i = 0, f; i < 6; i++, e = f) y = dense(y, e, f = rnd(40) ? 256 << rnd(2) : 3072);
        y = op2(ADD, dense(y, e, d), node(WEIGHT, 0, 0, 0, 1, d, 0, 0));
        y = op2(RELU + rnd(3), y, 0);
        if (kind == 0) y = op2(MUL, y, node(REDUCE, op2(EXP, y, 0), 0, 0, 1, -1, 0, 0));
        if (kind == 1) e = op2(MUL, x, y), y = op2(MAXIMUM, e, op2(MUL, y, x));
        if (kind == 2) y = dense(node(CONCAT, x, y, x, 1, 2, 0, 0), 3 * d, d);
        if (kind == 3) y = node(RESHAPE, node(TRANSPOSE, y, 0, 0, 1, 1, 0, 0), 0, 0, 3, b, t, d);
        if (kind == 4) op2(TANH, dense(y, d, 64), 0);
        if (kind == 5) e = op2(CAST, y, 0), rec[e][2] = 1;
        x = op2(ADD, x, y);
    }
    rec[x][2] = 1;
}
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
int main(int argc, char **argv) {
    Stage *stage[STAGES] = {0, planner_order, planner_infer, planner_cse, planner_prune,
        planner_fuse, planner_liveness, planner_assign, planner_estimate, planner_emit};
    const char *name[STAGES] = {"load", "order", "infer", "cse", "prune", "fuse", "liveness",
        "assign", "estimate", "emit"}, *mode = argc > 1 ? argv[1] : "";
    int outputs = !strcmp(mode, "outputs"), profile = !strcmp(mode, "profile");
    if (!outputs && !profile && strcmp(mode, "time")) return 2;
    double ms[STAGES] = {0}, total = 0;
    for (int g = 0; g < GRAPHS; g++) {
        generate();
        Planner *p = planner_create();
        for (int s = 0; s < STAGES; s++) {
            double t0 = now();
            int64_t r = s ? stage[s](p) : planner_load(p, (const int32_t *)rec, count);
            double dt = now() - t0;
            ms[s] += dt, total += dt;
            if (r < 0) return planner_destroy(p), 1;
            if (outputs) printf("%d\n", (int)(r % 999983));
        }
        planner_destroy(p);
    }
    for (int s = 0; profile && s < STAGES; s++)
        printf("%s\"planner_%s\": %.4f%s", s ? ", " : "{", name[s], ms[s], s == 9 ? "}\n" : "");
    if (!outputs && !profile) printf("{\"ms\": %.4f}\n", total);
    return 0;
}
