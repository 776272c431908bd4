#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
typedef struct Packer P;
P *wp_create(void);
void wp_destroy(P *);
long wp_add_tensor(P *, const float *, int, int, int), wp_calibrate(P *, int, const int16_t *, int),
    wp_prune(P *), wp_layout(P *), wp_quantise(P *), wp_dedup(P *), wp_serialise(P *),
    wp_run_lengths(P *), wp_build_codes(P *), wp_encode(P *), wp_decode(P *),
    wp_restore(const P *, int, float *);
enum { NT = 5, NS = 24, BIG = 42240 };
static const char *names[12] = {"wp_add_tensor", "wp_calibrate", "wp_prune", "wp_layout",
    "wp_quantise", "wp_dedup", "wp_serialise", "wp_run_lengths", "wp_build_codes", "wp_encode",
    "wp_decode", "wp_restore"};
static const int shape[NT][3] = {{880, 48, 1000}, {48, 48, 500}, {67, 40, 350}, {48, 48, 500},
    {40, 56, 250}};
static float w[NT][BIG], back[BIG];
static int16_t acts[NT][NS * 64];
static uint32_t seed = 20240611u;
static double ms[12];
static long res[64];
static int nres;
static int rnd(int n) { return (int)((seed = seed * 1664525u + 1013904223u) >> 8) % n; }
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
#define RUN(k, call) do { double t0 = now(); res[nres++] = call; ms[k] += now() - t0; } while (0)
int main(int argc, char **argv) {
    if (argc != 2) return 2;
    for (int i = 0; i < NT; i++) {
        int cols = shape[i][1];
        for (int k = 0; k < shape[i][0] * cols; k++) {
            int v = 0;
            for (int j = 0; j < 3; j++) v += rnd(1001) - 500;
            w[i][k] = i == 4 && k / cols % 20 > 12 ? 0.0f : (v + 0.5f) / 4096;
            if (i == 0 && k >= 6144) w[i][k] = w[i][k % 3072];
        }
        for (int k = 0; k < NS * cols; k++) acts[i][k] = (int16_t)(rnd(4001) - 2000);
        for (int s = 0; i == 2 && s < NS; s++) acts[i][s * cols + 9] += s == 7 ? 29000 : -27000;
    }
    memcpy(w[3], w[1], sizeof w[1]);
    memcpy(acts[3], acts[1], sizeof acts[1]);
    P *p = wp_create();
    for (int i = 0; i < NT; i++)
        RUN(0, wp_add_tensor(p, w[i], shape[i][0], shape[i][1], shape[i][2]));
    for (int i = 1; i < NT; i++) RUN(1, wp_calibrate(p, i, acts[i], NS));
    long (*const mid[9])(P *) = {wp_prune, wp_layout, wp_quantise, wp_dedup, wp_serialise,
        wp_run_lengths, wp_build_codes, wp_encode, wp_decode};
    for (int k = 0; k < 9; k++) RUN(k + 2, mid[k](p));
    for (int i = 0; i < NT; i++) {
        RUN(11, wp_restore(p, i, back));
        long h = 0;
        for (int k = 0; k < shape[i][0] * shape[i][1]; k++)
            h = (h * 31 + lrintf(back[k] * 4096) + 5000) % 999983;
        res[nres++] = h;
    }
    wp_destroy(p);
    double total = 0;
    for (int k = 0; k < 12; k++) total += ms[k];
    if (!strcmp(argv[1], "outputs"))
        for (int k = 0; k < nres; k++) printf("%ld\n", res[k] % 999983);
    else if (!strcmp(argv[1], "time")) printf("{\"ms\": %.4f}\n", total);
    else if (!strcmp(argv[1], "profile"))
        for (int k = 0; k < 12; k++)
            printf("%s\"%s\": %.4f%s", k ? ", " : "{", names[k], ms[k], k == 11 ? "}\n" : "");
    else return 2;
    return 0;
}
