#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
typedef struct Moe Moe;
Moe *moe_create(int, int, int, int, int, int, int, int);
void moe_destroy(Moe *), moe_load_weights(Moe *, const int8_t *, const int16_t *);
void moe_normalize(Moe *, const int16_t *), moe_score(Moe *), moe_route(Moe *), moe_limit(Moe *);
void moe_reroute(Moe *, int), moe_permute(Moe *), moe_project_up(Moe *), moe_activate(Moe *);
void moe_project_down(Moe *), moe_report(const Moe *, int32_t *);
const int16_t *moe_combine(Moe *);
enum { T = 380, D = 21, H = 18, E = 44, BLOB = E * (D + 2 * D * H) };
static uint32_t seed = 20417;
static int rnd(int n) {
    seed = seed * 1664525u + 1013904223u;
    return (int)((seed >> 8) % (uint32_t)n);
}
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
static const char *names[12];
static double ms[12];
static int n;
#define RUN(f, ...) (names[n] = #f, ms[n] = now(), f(__VA_ARGS__), ms[n] = now() - ms[n], n++)
int main(int argc, char **argv) {
    static int8_t blob[BLOB];
    static int16_t bias[E], input[T * D];
    static int32_t report[4 + E];
    if (argc != 2) return 2;
    for (int i = 0; i < BLOB; i++) blob[i] = (int8_t)(rnd(241) - 120);
    for (int e = 0; e < E; e++) bias[e] = (int16_t)(e == 17 ? 860 : rnd(200) - 100);
    for (int i = 0; i < T * D; i++) input[i] = (int16_t)(rnd(9001) - 4500);
    Moe *c = moe_create(T, D, H, E, 2, 125, 185, 1500);
    if (!c) return 1;
    RUN(moe_load_weights, c, blob, bias);
    RUN(moe_normalize, c, input);
    RUN(moe_score, c);
    RUN(moe_route, c);
    RUN(moe_limit, c);
    RUN(moe_reroute, c, 900);
    RUN(moe_permute, c);
    RUN(moe_project_up, c);
    RUN(moe_activate, c);
    RUN(moe_project_down, c);
    names[n] = "moe_combine", ms[n] = now();
    const int16_t *result = moe_combine(c);
    ms[n] = now() - ms[n], n++;
    RUN(moe_report, c, report);
    if (!strcmp(argv[1], "outputs")) {
        for (int i = 0; i < 4 + E; i++) printf("%d\n", report[i]);
        for (int b = 0; b < T; b += 10) {
            int64_t sum = 0;
            for (int i = b * D; i < (b + 10) * D; i++)
                sum = (sum * 31 + result[i] + 32768) % 999983;
            printf("%d\n", (int)sum);
        }
    } else if (!strcmp(argv[1], "time")) {
        double total = 0;
        for (int i = 0; i < n; i++) total += ms[i];
        printf("{\"ms\": %.3f}\n", total);
    } else {
        for (int i = 0; i < n; i++) printf("%s\"%s\": %.3f", i ? ", " : "{", names[i], ms[i]);
        puts("}");
    }
    moe_destroy(c);
    return 0;
}
