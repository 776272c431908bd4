#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
struct sp_config { int in_rate, rate, taps, phases, frame_len, hop, fft_bits, n_bands, n_ceps,
    min_lag, max_lag, floor_span, margin, hangover, norm_span, beam, word_penalty; };
struct sp_word { char name[12]; uint8_t n_phones, phones[9]; uint16_t backoff; };
struct sp_bigram { uint16_t left, right, cost; };
typedef struct sp_ctx C;
C *sp_create(const struct sp_config *);
void sp_destroy(C *);
long sp_resample(C *, const int16_t *, int), sp_frame(C *), sp_spectrum(C *), sp_filterbank(C *),
    sp_periodicity(C *), sp_detect_voice(C *), sp_cepstra(C *), sp_normalise(C *),
    sp_score(C *, const int16_t *, const uint8_t *, int), sp_backtrace(C *, uint16_t *, int),
    sp_search(C *, const struct sp_word *, int, const struct sp_bigram *, int),
    sp_word_errors(C *, const struct sp_word *, int, const char *);
enum { N = 32221, CEPS = 12, PHONES = 24, WORDS = 16, LM = 24, SHOWN = 12 };
static uint32_t seed = 20517;
static int rnd(int n) { seed = seed * 1664525u + 1013904223u; return (int)(seed >> 8) % n; }
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
#define RUN(f, ...) do { double t0 = now(); res[n] = f(__VA_ARGS__); ms[n] = now() - t0; \
    total += ms[n]; name[n] = #f; if (res[n++] < 0) { sp_destroy(c); return 1; } } while (0)
int main(int argc, char **argv) {
    static int16_t audio[N], means[PHONES * CEPS];
    static uint8_t prec[PHONES * CEPS];
    static struct sp_word words[WORDS];
    static struct sp_bigram lm[LM];
    if (argc != 2) return 2;
    for (int i = 0, part = 0; i < N; part++) {
        int period = 110 + rnd(120), amp = part % 5 ? 3000 + rnd(9000) : 0;
        double f1 = 0.08 + rnd(150) / 1e3, f2 = 0.3 + rnd(500) / 1e3;
        for (int k = 0, len = 1500 + rnd(1200); k < len && i < N; k++) {
            int p = k % period;
            double v = amp * exp(-p / 60.0) * (sin(f1 * p) + 0.6 * sin(f2 * p));
            audio[i++] = (int16_t)(lrint(v) + rnd(301) - 110);
        }
    }
    for (int i = 0; i < PHONES * CEPS; i++) { means[i] = rnd(601) - 300; prec[i] = 40 + rnd(50); }
    for (int w = 0; w < WORDS; w++) {
        snprintf(words[w].name, sizeof words[w].name, "w%d", w);
        words[w].n_phones = 2 + rnd(4);
        words[w].backoff = 300 + rnd(400);
        for (int s = 0; s < words[w].n_phones; s++) words[w].phones[s] = rnd(PHONES);
    }
    for (int i = 0; i < LM; i++) { lm[i].left = rnd(WORDS); lm[i].right = rnd(WORDS);
        lm[i].cost = 50 + rnd(250); }
    char text[128] = "";
    for (int i = 0; i < 14; i++) strcat(strcat(text, words[rnd(WORDS)].name), " ");
    struct sp_config g = {22050, 8000, 32, 2816, 200, 80, 8, 20, CEPS,
                          32, 100, 40, 700, 3, 60, 2500, 150};
    uint16_t hyp[SHOWN] = {0};
    const char *name[12];
    double ms[12], total = 0;
    long res[12];
    int n = 0;
    C *c = sp_create(&g);
    if (!c) return 1;
    RUN(sp_resample, c, audio, N); RUN(sp_frame, c); RUN(sp_spectrum, c); RUN(sp_filterbank, c);
    RUN(sp_periodicity, c); RUN(sp_detect_voice, c); RUN(sp_cepstra, c); RUN(sp_normalise, c);
    RUN(sp_score, c, means, prec, PHONES); RUN(sp_search, c, words, WORDS, lm, LM);
    RUN(sp_backtrace, c, hyp, SHOWN); RUN(sp_word_errors, c, words, WORDS, text);
    sp_destroy(c);
    if (!strcmp(argv[1], "outputs")) {
        for (int i = 0; i < n; i++) printf("%ld\n", res[i] % 999983);
        for (int i = 0; i < SHOWN; i++) printf("%d\n", hyp[i]);
    } else if (!strcmp(argv[1], "time")) printf("{\"ms\": %.3f}\n", total);
    else if (!strcmp(argv[1], "profile")) {
        for (int i = 0; i < n; i++) printf("%s\"%s\": %.3f", i ? ", " : "{", name[i], ms[i]);
        puts("}");
    } else return 2;
    return 0;
}
