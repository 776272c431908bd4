#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
typedef struct detector D;
D *det_create(int, int, int, int, int, int);
void det_destroy(D *), det_load(D *, const uint16_t *, int, int), det_resize(D *);
void det_equalize(D *), det_blur(D *, int), det_gradients(D *), det_label(D *);
void det_threshold(D *, uint8_t, uint8_t), det_boxes(D *, unsigned, uint8_t);
void det_score(D *, uint8_t), det_suppress(D *, int), det_track(D *, int);
int det_report(const D *, uint32_t *, int);
enum { SW = 150, SH = 102, STRIDE = 152, FRAMES = 2, OBJECTS = 22, STAGES = 12 };
static const char *names[STAGES] = {"det_load", "det_resize", "det_equalize", "det_blur",
    "det_gradients", "det_threshold", "det_label", "det_boxes", "det_score", "det_suppress",
    "det_track", "det_report"};
static uint16_t frames[FRAMES][SH * STRIDE];
static uint32_t state = 20417;
static int rnd(int n) { return (int)((state = state * 1664525u + 1013904223u) >> 8) % n; }
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
static void make_frames(void) {
    for (int f = 0; f < FRAMES; f++)
        for (int i = 0; i < SH * STRIDE; i++)
            frames[f][i] = (uint16_t)(900 + i % STRIDE * 6 + i / STRIDE * 9 + rnd(160));
    for (int o = 0; o < OBJECTS; o++) {
        int cx = rnd(SW), cy = rnd(SH), a = 3 + rnd(9), b = 3 + rnd(8), heat = 5500 + rnd(7500);
        int vx = rnd(5) - 2, vy = rnd(5) - 2;
        for (int f = 0; f < FRAMES; f++)
            for (int i = 0; i < SH * STRIDE; i++) {
                int x = i % STRIDE - cx - f * vx, y = i / STRIDE - cy - f * vy;
                if (x * x * b * b + y * y * a * a <= a * a * b * b)
                    frames[f][i] = (uint16_t)(heat + rnd(300));
            }
    }
}
#define RUN(k, call) do { double t0 = now(); call; ms[k] += now() - t0; } while (0)
int main(int argc, char **argv) {
    const char *mode = argc == 2 ? argv[1] : "";
    if (strcmp(mode, "outputs") && strcmp(mode, "time") && strcmp(mode, "profile")) return 2;
    double ms[STAGES] = {0}, total = 0;
    uint32_t out[FRAMES * 12];
    int n = 0;
    make_frames();
    D *d = det_create(SW, SH, 14, 96, 70, 12);
    if (!d) return 1;
    for (int f = 0; f < FRAMES; f++) {
        RUN(0, det_load(d, frames[f], STRIDE, 512));
        RUN(1, det_resize(d));
        RUN(2, det_equalize(d));
        RUN(3, det_blur(d, 1));
        RUN(4, det_gradients(d));
        RUN(5, det_threshold(d, 22, 40));
        RUN(6, det_label(d));
        RUN(7, det_boxes(d, 4, 2));
        RUN(8, det_score(d, 3));
        RUN(9, det_suppress(d, 70));
        RUN(10, det_track(d, 60));
        RUN(11, n += det_report(d, out + n, 12));
    }
    det_destroy(d);
    for (int k = 0; k < STAGES; k++) total += ms[k];
    if (!strcmp(mode, "outputs"))
        for (int i = 0; i < n; i++) printf("%u\n", (unsigned)(out[i] % 999983));
    else if (!strcmp(mode, "time"))
        printf("{\"ms\": %.4f}\n", total);
    else
        for (int k = 0; k < STAGES; k++)
            printf("%s\"%s\": %.4f%s", k ? ", " : "{", names[k], ms[k],
                   k == STAGES - 1 ? "}\n" : "");
    return 0;
}
