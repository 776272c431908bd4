#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
typedef struct Tokenizer T;
T *tok_create(uint16_t, uint16_t);
void tok_destroy(T *), tok_load(T *, const uint8_t *, const uint32_t *, uint32_t);
void tok_normalise(T *), tok_dedupe(T *), tok_split(T *), tok_train(T *, uint32_t, uint32_t);
void tok_build_vocab(T *), tok_encode(T *, uint32_t), tok_verify(T *), tok_pack(T *);
void tok_collate(T *), tok_mask(T *, unsigned, uint64_t);
size_t tok_report(const T *, uint32_t *, size_t);
enum { DOCS = 9, WORDS = 150 };
static uint32_t state = 20481, lens[DOCS], out[200];
static char data[1 << 18], lex[WORDS][64];
static uint32_t rnd(uint32_t n) { return ((state = state * 1664525u + 1013904223u) >> 8) % n; }
static double now(void) {
    struct timespec s;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &s);
    return s.tv_sec * 1e3 + s.tv_nsec / 1e6;
}
#define RUN(f, ...) (t0 = now(), f(__VA_ARGS__), ms[k] = now() - t0, name[k++] = #f)
int main(int argc, char **argv) {
    static const char *syl[] = {"ta", "re", "in", "on", "St", "ka", "mo", "lu", "er", "th", "vi",
        "sh", "do", "pe", "an", "gu", "\xC3\xA9", "\xC3\x9F", "\xEF\xAC\x81", "\xC3\xB8"};
    static const char *gap[] = {", ", ".\n", "  ", "\xE2\x80\xA6 ", " 19 ", " \xC2\xBD "};
    if (argc != 2) return 2;
    for (int w = 0; w < WORDS - 1; w++)
        for (int j = 1 + rnd(3); j > 0; j--) strcat(lex[w], syl[rnd(20)]);
    for (int j = 0; j < 14; j++) strcat(lex[WORDS - 1], j % 3 ? "\xE6\x96\x87" : "\xE5\xAD\x97");
    char *p = data;
    for (int d = 0; d < DOCS; d++) {
        char *start = p;
        if (d == 5) p = (char *)memcpy(p, data, lens[0]) + lens[0];
        else for (int j = d % 4 == 2 ? 200 + rnd(300) : 1850 + rnd(750); j > 0; j--) {
            uint32_t w = rnd(WORDS);
            p = stpcpy(p, lex[rnd(2) ? w : w / 8]);
            p = stpcpy(p, rnd(9) ? " " : gap[rnd(6)]);
        }
        lens[d] = (uint32_t)(p - start);
    }
    const char *name[12];
    double ms[12], t0, begin = now();
    int k = 0;
    T *t = tok_create(4864, 12);
    RUN(tok_load, t, (const uint8_t *)data, lens, DOCS);
    RUN(tok_normalise, t);
    RUN(tok_dedupe, t);
    RUN(tok_split, t);
    RUN(tok_train, t, 64, 3);
    RUN(tok_build_vocab, t);
    RUN(tok_encode, t, 56);
    RUN(tok_verify, t);
    RUN(tok_pack, t);
    RUN(tok_collate, t);
    RUN(tok_mask, t, 150, 77);
    t0 = now();
    size_t n = tok_report(t, out, 200);
    ms[k] = now() - t0, name[k++] = "tok_report";
    tok_destroy(t);
    double total = now() - begin;
    if (!strcmp(argv[1], "outputs"))
        for (size_t i = 0; i < n; i++) printf("%u\n", out[i] % 999983);
    else if (!strcmp(argv[1], "time")) printf("{\"ms\": %.3f}\n", total);
    else if (!strcmp(argv[1], "profile"))
        for (int i = 0; i < k; i++)
            printf("%s\"%s\": %.3f%s", i ? ", " : "{", name[i], ms[i], i == k - 1 ? "}\n" : "");
    else return 2;
    return 0;
}
