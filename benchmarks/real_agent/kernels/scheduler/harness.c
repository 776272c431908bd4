#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
typedef struct Sched Sched;
Sched *sched_create(int, int, int, int, int);
int sched_add_stop(Sched *, const uint32_t *, int), sched_retire(Sched *);
int sched_submit(Sched *, uint32_t, int, const uint32_t *, int, int);
int sched_report(const Sched *, int64_t *, int);
void sched_destroy(Sched *), sched_cancel(Sched *, uint32_t), sched_intake(Sched *, int64_t);
void sched_rank(Sched *), sched_admit(Sched *), sched_prefill(Sched *), sched_decode(Sched *);
void sched_evict(Sched *, int);
enum { STAGES = 11, VOCAB = 128256, REQUESTS = 88 };
static const char *names[STAGES] = {"add_stop", "submit", "cancel", "intake", "rank", "admit",
                                    "prefill", "decode", "retire", "evict", "report"};
static double ms[STAGES];
static uint32_t seed = 20240611, prompts[3][7400];
static uint32_t rnd(uint32_t n) { return ((seed = seed * 1664525u + 1013904223u) >> 8) % n; }
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
#define RUN(i, call) do { double t0 = now(); call; ms[i] += now() - t0; } while (0)

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    static const int shared[3] = {7100, 3300, 700};
    static const uint32_t stops[3][2] = {{2, 1}, {0, 3}, {11}};
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < shared[k]; i++) prompts[k][i] = rnd(VOCAB);
    Sched *s = sched_create(400, 15, 512, VOCAB, 327680);
    for (int k = 0; k < 3; k++) RUN(0, sched_add_stop(s, stops[k], k < 2 ? 2 : 1));
    int sent = 0, live = 0, steps = 0;
    for (; sent < REQUESTS || live; steps++) {
        int burst = steps < 22 ? steps % 16 == 0 : live < 16 ? 2 : 0;
        for (; burst && sent < REQUESTS; burst--) {
            int pick = rnd(10), k = sent < 2 ? sent : pick < 7 ? 0 : pick < 9 ? 1 : 2;
            int n = shared[k] + 10 + rnd(130), tenant = rnd(13), max_new = 8 + rnd(30);
            for (int i = shared[k]; i < n; i++) prompts[k][i] = rnd(VOCAB);
            RUN(1, sched_submit(s, 1000 + 7 * sent, tenant, prompts[k], n, max_new));
            sent++;
        }
        if (steps % 9 == 8) RUN(2, sched_cancel(s, 1000 + 7 * rnd(REQUESTS)));
        RUN(3, sched_intake(s, 900000));
        RUN(4, sched_rank(s));
        RUN(5, sched_admit(s));
        RUN(6, sched_prefill(s));
        RUN(7, sched_decode(s));
        RUN(8, live = sched_retire(s));
        RUN(9, sched_evict(s, 1));
    }
    int64_t out[64];
    int n;
    RUN(10, n = sched_report(s, out, 64));
    sched_destroy(s);
    if (!strcmp(argv[1], "outputs")) {
        printf("%d\n", steps);
        for (int i = 0; i < n; i++) printf("%d\n", (int)((uint64_t)out[i] % 999983));
    } else if (!strcmp(argv[1], "time")) {
        double total = 0;
        for (int i = 0; i < STAGES; i++) total += ms[i];
        printf("{\"ms\": %.3f}\n", total);
    } else if (!strcmp(argv[1], "profile")) {
        for (int i = 0; i < STAGES; i++)
            printf("%s\"sched_%s\": %.3f", i ? ", " : "{", names[i], ms[i]);
        puts("}");
    } else return 2;
    return 0;
}
