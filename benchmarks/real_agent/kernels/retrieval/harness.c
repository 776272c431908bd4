#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
typedef struct Index Index;
Index *vs_create(int, int, int);
void vs_destroy(Index *);
int64_t vs_ingest(Index *, const float *, const uint32_t *, uint32_t, int);
int64_t vs_remove(Index *, const uint32_t *, int), vs_cluster(Index *, uint32_t, int);
int64_t vs_build_lists(Index *), vs_dedupe(Index *, int32_t), vs_encode(Index *);
int64_t vs_train_codebooks(Index *, uint16_t, int);
int64_t vs_compile_filters(Index *, const uint32_t *, int, const uint16_t *);
int64_t vs_search(Index *, const float *, const uint16_t *, uint32_t, int, int);
int64_t vs_rerank(Index *, int, uint16_t, uint32_t *, int32_t *);
enum { N = 1250, D = 31, TOPICS = 20, Q = 36, F = 6, CATS = 40, GONE = 40, K = 8, STAGES = 10 };
static float topic[TOPICS][D], x[N * D], qx[Q * D];
static uint32_t seed = 20817, attr[N * 5], gone[GONE], spec[F * 3], ids[Q * K];
static uint16_t parent[CATS], filter[Q];
static int32_t scores[Q * K];
static uint32_t rnd(uint32_t n) { return ((seed = seed * 1664525u + 1013904223u) >> 8) % n; }
static float unit(void) { return ((int)rnd(2049) - 1024) / 1024.0f; }
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
#define RUN(f, ...) (t = now(), out[s] = f(__VA_ARGS__), ms[s] = now() - t, name[s++] = #f)
int main(int argc, char **argv) {
    if (argc != 2) return 2;
    for (int i = 0; i < TOPICS * D; i++) topic[i / D][i % D] = unit();
    for (int r = 0; r < N; r++) {
        uint32_t c = rnd(TOPICS), *a = attr + r * 5;
        for (int d = 0; d < D; d++) x[r * D + d] = topic[c][d] + unit() / 2;
        a[0] = 1000 + r * 700 + rnd(700), a[1] = rnd(65536), a[2] = rnd(900);
        a[3] = rnd(CATS), a[4] = rnd(6);
        if (r % 53 == 52) memcpy(x + r * D, x + (r - 31) * D, D * sizeof *x), a[4] = a[4 - 155];
    }
    for (int i = 0; i < 9; i++) x[rnd(N * D)] = 30000 + 4000 * i;
    for (int i = 0; i < GONE; i++) gone[i] = attr[rnd(N) * 5];
    for (int c = 1; c < CATS; c++) parent[c] = (c - 1) / 3;
    for (int f = 0; f < F; f++)
        spec[f * 3] = f % 5 % 4, spec[f * 3 + 1] = 63 ^ 1u << f, spec[f * 3 + 2] = 600 + rnd(300);
    for (int q = 0; q < Q; q++) {
        uint32_t c = rnd(TOPICS);
        for (int d = 0; d < D; d++) qx[q * D + d] = topic[c][d] + unit() / 2;
        filter[q] = q % F;
    }
    const char *name[STAGES];
    int64_t out[STAGES];
    double ms[STAGES], t, start = now();
    int s = 0;
    Index *ix = vs_create(D, 18, 4);
    if (!ix) return 1;
    RUN(vs_ingest, ix, x, attr, N, 1000);
    RUN(vs_remove, ix, gone, GONE);
    RUN(vs_cluster, ix, 4, 3);
    RUN(vs_build_lists, ix);
    RUN(vs_dedupe, ix, 200);
    RUN(vs_train_codebooks, ix, 160, 3);
    RUN(vs_encode, ix);
    RUN(vs_compile_filters, ix, spec, F, parent);
    RUN(vs_search, ix, qx, filter, Q, 3, 24);
    RUN(vs_rerank, ix, K, 365, ids, scores);
    vs_destroy(ix);
    double total = now() - start;
    if (!strcmp(argv[1], "time")) printf("{\"ms\": %.3f}\n", total);
    else if (!strcmp(argv[1], "profile"))
        for (s = 0; s < STAGES; s++)
            printf("%s\"%s\": %.3f%s", s ? ", " : "{", name[s], ms[s], s < STAGES - 1 ? "" : "}\n");
    else if (!strcmp(argv[1], "outputs")) {
        for (s = 0; s < STAGES; s++) printf("%d\n", (int)(out[s] % 999983));
        for (int q = 0; q < Q; q++) printf("%u\n%d\n", ids[q * K], scores[q * K]);
    } else return 2;
    return 0;
}
