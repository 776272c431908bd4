/* Fixed-point speech front end and word-loop decoder. One context handles one utterance.
 * Stages run once each, in file order, and return a trace digest, or -1 on failure. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define PI 3.14159265358979323846
#define MAX_TAPS 128
#define MAX_FFT 1024
#define MAX_BANDS 40
#define MAX_CEPS 24
#define MAX_SPAN 512
#define DEAD (INT32_MAX / 2)

struct sp_config {
    int in_rate, rate, taps, phases;
    int frame_len, hop, fft_bits, n_bands, n_ceps;
    int min_lag, max_lag, floor_span, margin, hangover, norm_span;
    int beam, word_penalty;
};

struct sp_word { char name[12]; uint8_t n_phones, phones[9]; uint16_t backoff; };
struct sp_bigram { uint16_t left, right, cost; };
struct token { int32_t cost, link; };
struct link { int32_t prev, frame; uint16_t word; };

struct sp_ctx {
    struct sp_config cfg;
    int n_pcm, n_frames, n_bins, n_voiced, n_phones, n_links, n_hyp;
    int32_t final_link;
    int16_t *pcm, *frames, *bands, *level, *feat;
    uint16_t *dip, *emit, *hyp;
    uint64_t *power;
    uint8_t *voiced;
    struct link *links;
};

static int imin(int a, int b) { return a < b ? a : b; }
static int imax(int a, int b) { return a > b ? a : b; }
static int within(int v, int lo, int hi) { return v >= lo && v <= hi; }
static int16_t sat16(int64_t v) { return (int16_t)(v > 32767 ? 32767 : v < -32768 ? -32768 : v); }
static uint32_t mix(uint32_t h, uint32_t v) { return (h ^ v ^ (h >> 15)) * 16777619u; }

static long digest(const void *data, size_t count) {
    const uint16_t *p = data;
    uint32_t h = 1;
    for (size_t i = 0; i < count; i++) h = mix(h, p[i]);
    return (long)(h >> 1);
}

/* Q8 logarithm, linear between powers of two. */
static int16_t log2_q8(uint64_t v) {
    int e = 63 - __builtin_clzll(v);
    uint64_t mant = e >= 8 ? v >> (e - 8) : v << (8 - e);
    return (int16_t)(e * 256 + (int)(mant & 255));
}

struct sp_ctx *sp_create(const struct sp_config *g) {
    if (!within(g->rate, 4000, 48000) || !within(g->in_rate, g->rate, 192000) ||
        !within(g->taps, 4, MAX_TAPS) || g->taps % 2 || !within(g->phases, 1, UINT16_MAX) ||
        !within(g->fft_bits, 6, 10) || !within(g->frame_len, 16, 1 << g->fft_bits) ||
        !within(g->hop, 1, g->frame_len) || !within(g->n_bands, 2, MAX_BANDS) ||
        !within(g->n_ceps, 1, imin(g->n_bands, MAX_CEPS)) ||
        !within(g->max_lag, 2, g->frame_len) ||
        !within(g->min_lag, 1, g->max_lag) || !within(g->floor_span, 1, MAX_SPAN) ||
        !within(g->norm_span, 1, MAX_SPAN) || !within(g->hangover, 0, UINT8_MAX) ||
        !within(g->margin, 0, INT16_MAX) || !within(g->beam, 1, 1 << 20) ||
        !within(g->word_penalty, 0, UINT16_MAX))
        return NULL;
    struct sp_ctx *c = calloc(1, sizeof *c);
    if (!c) return NULL;
    c->cfg = *g;
    c->n_bins = (1 << g->fft_bits) / 2 + 1;
    c->final_link = -1;
    return c;
}

void sp_destroy(struct sp_ctx *c) {
    if (!c) return;
    void *owned[] = {c->pcm, c->frames, c->bands, c->level, c->feat, c->dip,
                     c->emit, c->hyp, c->power, c->voiced, c->links};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) free(owned[i]);
    free(c);
}

static double kaiser(double x, double beta) {
    double arg[2] = {beta * sqrt(1.0 - x * x), beta}, i0[2];
    for (int j = 0; j < 2; j++) {
        double term = 1.0;
        i0[j] = 1.0;
        for (int k = 1; term > 1e-12 * i0[j]; k++) {
            term = term * arg[j] * arg[j] / (4.0 * k * k);
            i0[j] += term;
        }
    }
    return i0[0] / i0[1];
}

/* Q14 low-pass taps with unit gain, for a delay of frac input samples. */
static void lowpass(int16_t *row, int taps, double frac, double cutoff) {
    double h[MAX_TAPS], gain = 0.0;
    int half = taps / 2;
    for (int k = 0; k < taps; k++) {
        double t = k - (half - 1) - frac, a = PI * cutoff * t;
        h[k] = (t == 0.0 ? 1.0 : sin(a) / a) * kaiser(t / half, 8.6);
        gain += h[k];
    }
    for (int k = 0; k < taps; k++) row[k] = sat16(lrint(16384.0 * h[k] / gain));
}

long sp_resample(struct sp_ctx *c, const int16_t *in, int n_in) {
    const struct sp_config *g = &c->cfg;
    c->n_pcm = (int)((int64_t)n_in * g->rate / g->in_rate);
    if (c->n_pcm < g->frame_len) return -1;
    /* The signal is followed by silence, so later stages need no edge cases. */
    int tail = g->hop + g->max_lag;
    c->pcm = calloc((size_t)c->n_pcm + tail, sizeof *c->pcm);
    int16_t *bank = malloc((size_t)g->phases * g->taps * sizeof *bank);
    if (!c->pcm || !bank) { free(bank); return -1; }
    double cutoff = 0.92 * g->rate / g->in_rate;
    for (int p = 0; p < g->phases; p++)
        lowpass(bank + p * g->taps, g->taps, (double)p / g->phases, cutoff);
    for (int i = 0; i < c->n_pcm; i++) {
        int64_t pos = (int64_t)i * g->in_rate, acc = 1 << 13;
        int first = (int)(pos / g->rate) - (g->taps / 2 - 1);
        int phase = (int)(pos % g->rate * g->phases / g->rate);
        const int16_t *row = bank + phase * g->taps;
        int end = imin(g->taps, n_in - first);
        for (int k = imax(0, -first); k < end; k++) acc += row[k] * in[first + k];
        c->pcm[i] = sat16(acc >> 14);
    }
    free(bank);
    return digest(c->pcm, (size_t)c->n_pcm);
}

/* Mean removal, pre-emphasis and a Hamming window. A partial last frame is kept. */
long sp_frame(struct sp_ctx *c) {
    int len = c->cfg.frame_len, hop = c->cfg.hop;
    int16_t window[MAX_FFT];
    c->n_frames = (c->n_pcm - len + hop - 1) / hop + 1;
    c->frames = malloc((size_t)c->n_frames * len * sizeof *c->frames);
    c->level = malloc((size_t)c->n_frames * sizeof *c->level);
    if (!c->frames || !c->level) return -1;
    for (int i = 0; i < len; i++)
        window[i] = (int16_t)lrint(32767.0 * (0.54 - 0.46 * cos(2 * PI * i / (len - 1))));
    for (int f = 0; f < c->n_frames; f++) {
        const int16_t *x = c->pcm + f * hop;
        int16_t *out = c->frames + (size_t)f * len;
        int32_t total = 0;
        uint64_t energy = 0;
        for (int i = 0; i < len; i++) total += x[i];
        int32_t dc = total / len;
        int16_t before = sat16(x[0] - dc);
        for (int from = 0; from < len; from += 16) {
            int32_t part = 0;
            for (int i = from; i < imin(from + 16, len); i++) {
                int16_t s = sat16(x[i] - dc), e = sat16(s - (before * 31785 >> 15));
                out[i] = (int16_t)(e * window[i] >> 15);
                part += s * s;
                before = s;
            }
            energy += (uint32_t)part;
        }
        c->level[f] = log2_q8(energy / (unsigned)len);
    }
    return digest(c->frames, (size_t)c->n_frames * len);
}

long sp_spectrum(struct sp_ctx *c) {
    int bits = c->cfg.fft_bits, n = 1 << bits, len = c->cfg.frame_len;
    int16_t wr[MAX_FFT / 2], wi[MAX_FFT / 2];
    uint16_t rev[MAX_FFT] = {0};
    int32_t re[MAX_FFT], im[MAX_FFT];
    uint32_t h = 1;
    c->power = malloc((size_t)c->n_frames * c->n_bins * sizeof *c->power);
    if (!c->power) return -1;
    for (int i = 1; i < n; i++) rev[i] = (uint16_t)(rev[i >> 1] >> 1 | (i & 1) << (bits - 1));
    for (int k = 0; k < n / 2; k++) {
        wr[k] = sat16(lrint(32768.0 * cos(2 * PI * k / n)));
        wi[k] = sat16(lrint(-32768.0 * sin(2 * PI * k / n)));
    }
    for (int f = 0; f < c->n_frames; f++) {
        for (int i = 0; i < n; i++) {
            re[rev[i]] = i < len ? c->frames[(size_t)f * len + i] : 0;
            im[i] = 0;
        }
        for (int half = 1, step = n / 2; half < n; half *= 2, step /= 2)
            for (int k = 0; k < half; k++) {
                int64_t cr = wr[k * step], ci = wi[k * step];
                for (int a = k, b = k + half; b < n; a += 2 * half, b += 2 * half) {
                    int32_t tr = (int32_t)((cr * re[b] - ci * im[b]) >> 15);
                    int32_t ti = (int32_t)((cr * im[b] + ci * re[b]) >> 15);
                    re[b] = re[a] - tr;
                    im[b] = im[a] - ti;
                    re[a] += tr;
                    im[a] += ti;
                }
            }
        uint64_t *row = c->power + (size_t)f * c->n_bins;
        for (int k = 0; k < c->n_bins; k++) {
            int64_t x = re[k], y = im[k];
            row[k] = (uint64_t)(x * x + y * y) >> bits;
            h = mix(h, (uint32_t)row[k]);
        }
    }
    return (long)(h >> 1);
}

/* Q8 height of a triangle; the edges and the position are in sixteenths of a bin. */
static unsigned triangle(const uint16_t *edge, int pos) {
    if (pos <= edge[0] || pos >= edge[2]) return 0;
    if (pos <= edge[1]) return (unsigned)((pos - edge[0]) * 256 / (edge[1] - edge[0]));
    return (unsigned)((edge[2] - pos) * 256 / (edge[2] - edge[1]));
}

long sp_filterbank(struct sp_ctx *c) {
    int nb = c->cfg.n_bands;
    uint16_t edge[MAX_BANDS + 2];
    double nyquist = c->cfg.rate / 2.0, top = log(1.0 + nyquist / 700.0);
    c->bands = malloc((size_t)c->n_frames * nb * sizeof *c->bands);
    if (!c->bands) return -1;
    for (int b = 0; b <= nb + 1; b++) {
        double hz = 700.0 * (exp(top * b / (nb + 1)) - 1.0);
        edge[b] = (uint16_t)lrint(16.0 * (c->n_bins - 1) * hz / nyquist);
    }
    for (int b = 0; b < nb; b++)
        for (int f = 0; f < c->n_frames; f++) {
            uint64_t acc = 0;
            for (int k = 0; k < c->n_bins; k++)
                acc += c->power[(size_t)f * c->n_bins + k] * triangle(edge + b, 16 * k);
            c->bands[(size_t)f * nb + b] = log2_q8(acc >> 8);
        }
    return digest(c->bands, (size_t)c->n_frames * nb);
}

/* Deepest dip of the magnitude difference function against its mean, Q15; low is periodic. */
long sp_periodicity(struct sp_ctx *c) {
    const struct sp_config *g = &c->cfg;
    c->dip = malloc((size_t)c->n_frames * sizeof *c->dip);
    if (!c->dip) return -1;
    for (int f = 0; f < c->n_frames; f++) {
        const int16_t *x = c->pcm + f * g->hop;
        uint64_t total = 0, least = UINT32_MAX;
        for (int lag = g->min_lag; lag <= g->max_lag; lag++) {
            int32_t diff = 0;
            for (int i = 0; i < g->frame_len; i++) diff += abs(x[i] - x[i + lag]);
            total += (uint32_t)diff;
            if ((uint32_t)diff < least) least = (uint32_t)diff;
        }
        uint64_t mean = total / (unsigned)(g->max_lag - g->min_lag + 1);
        c->dip[f] = mean ? (uint16_t)((least << 15) / mean) : 32768;
    }
    return digest(c->dip, (size_t)c->n_frames);
}

static int16_t lower_decile(const int16_t *v, int n) {
    int16_t sorted[MAX_SPAN];
    for (int i = 0; i < n; i++) {
        int j = i;
        for (; j > 0 && sorted[j - 1] > v[i]; j--) sorted[j] = sorted[j - 1];
        sorted[j] = v[i];
    }
    return sorted[n / 10];
}

long sp_detect_voice(struct sp_ctx *c) {
    uint8_t hold = 0;
    uint32_t h = 1;
    c->voiced = malloc((size_t)c->n_frames);
    if (!c->voiced) return -1;
    for (int f = 0; f < c->n_frames; f++) {
        int from = imax(0, f + 1 - c->cfg.floor_span);
        int rise = c->level[f] - lower_decile(c->level + from, f - from + 1);
        int active = rise > c->cfg.margin || c->dip[f] < 12000;
        c->voiced[f] = active || hold > 0;
        if (active) hold = (uint8_t)c->cfg.hangover;
        else if (hold) hold--;
        c->n_voiced += c->voiced[f];
        h = mix(h, (uint32_t)(2 * rise + c->voiced[f]));
    }
    return c->n_voiced ? (long)(h >> 1) : -1;
}

/* From here on, only the frames marked as voice are carried. */
long sp_cepstra(struct sp_ctx *c) {
    int nb = c->cfg.n_bands, nc = c->cfg.n_ceps;
    int16_t basis[4 * MAX_CEPS];
    int16_t *out = c->feat = malloc((size_t)c->n_voiced * nc * sizeof *c->feat);
    if (!out) return -1;
    for (int i = 0; i < 4 * nb; i++) basis[i] = (int16_t)lrint(2048.0 * cos(PI * i / (2 * nb)));
    for (int f = 0; f < c->n_frames; f++) {
        if (!c->voiced[f]) continue;
        const int16_t *band = c->bands + (size_t)f * nb;
        for (int q = 0; q < nc; q++) {
            int32_t acc = 0;
            for (int b = 0; b < nb; b++) acc += band[b] * basis[q * (2 * b + 1) % (4 * nb)];
            *out++ = sat16(acc / nb >> 11);
        }
    }
    return digest(c->feat, (size_t)c->n_voiced * nc);
}

/* Sliding mean and variance normalisation; the result is in Q8 standard deviations. */
long sp_normalise(struct sp_ctx *c) {
    int nc = c->cfg.n_ceps, reach = c->cfg.norm_span / 2;
    size_t count = (size_t)c->n_voiced * nc;
    int16_t *out = malloc(count * sizeof *out);
    if (!out) return -1;
    for (int q = 0; q < nc; q++)
        for (int t = 0; t < c->n_voiced; t++) {
            int64_t sum = 0;
            int64_t squares = 0;
            int lo = imax(t - reach, 0), n = imin(t + reach + 1, c->n_voiced) - lo;
            for (int u = lo; u < lo + n; u++) {
                int32_t v = c->feat[(size_t)u * nc + q];
                sum += v;
                squares += v * v;
            }
            size_t at = (size_t)t * nc + q;
            int64_t centred = c->feat[at] * n - sum;
            int64_t spread = squares * n - sum * sum;
            out[at] = sat16(centred * 256 / (llrint(sqrt((double)spread)) + n));
        }
    free(c->feat);
    c->feat = out;
    return digest(out, count);
}

/* One diagonal Gaussian to a phone, n_ceps means and precisions each. */
long sp_score(struct sp_ctx *c, const int16_t *means, const uint8_t *precisions, int n_phones) {
    int nc = c->cfg.n_ceps;
    if (!within(n_phones, 1, 256)) return -1;
    c->n_phones = n_phones;
    c->emit = malloc((size_t)c->n_voiced * n_phones * sizeof *c->emit);
    if (!c->emit) return -1;
    for (int p = 0; p < n_phones; p++)
        for (int t = 0; t < c->n_voiced; t++) {
            uint32_t dist = 0;
            for (int q = 0; q < nc; q++) {
                int d = c->feat[(size_t)t * nc + q] - means[p * nc + q];
                dist += (uint32_t)(d * d * precisions[p * nc + q] >> 12);
            }
            c->emit[(size_t)t * n_phones + p] = (uint16_t)imin((int)(dist >> 4), UINT16_MAX);
        }
    return digest(c->emit, (size_t)c->n_voiced * n_phones);
}

static int bigram_cost(const struct sp_bigram *lm, int n_lm, int left, int right, int backoff) {
    for (int i = 0; i < n_lm; i++)
        if (lm[i].left == left && lm[i].right == right) return lm[i].cost;
    return backoff;
}

/* Token passing over a word loop. Costs are kept relative to the best token of the frame. */
long sp_search(struct sp_ctx *c, const struct sp_word *words, int n_words,
               const struct sp_bigram *lm, int n_lm) {
    size_t n_nodes = 0;
    uint32_t h = 1;
    if (!within(n_words, 1, UINT16_MAX) || c->n_voiced > INT32_MAX / n_words) return -1;
    for (int w = 0; w < n_words; w++) {
        if (!within(words[w].n_phones, 1, sizeof words->phones)) return -1;
        for (int s = 0; s < words[w].n_phones; s++)
            if (words[w].phones[s] >= c->n_phones) return -1;
        n_nodes += words[w].n_phones;
    }
    struct token *nodes = malloc((n_nodes + n_words) * sizeof *nodes);
    c->links = malloc((size_t)c->n_voiced * c->n_phones * sizeof *c->links);
    if (!nodes || !c->links) { free(nodes); return -1; }
    struct token *entry = nodes + n_nodes;
    for (size_t i = 0; i < n_nodes; i++) nodes[i] = (struct token){DEAD, -1};
    for (int w = 0; w < n_words; w++) entry[w] = (struct token){words[w].backoff, -1};
    for (int t = 0; t < c->n_voiced; t++) {
        const uint16_t *emit = c->emit + (size_t)t * c->n_phones;
        struct token *tok = nodes;
        int32_t best = DEAD, best_exit = DEAD;
        for (int w = 0; w < n_words; tok += words[w++].n_phones) {
            for (int s = words[w].n_phones - 1; s >= 0; s--) {
                struct token in = s ? tok[s - 1] : entry[w];
                if (in.cost < tok[s].cost) tok[s] = in;
                if (tok[s].cost == DEAD) continue;
                tok[s].cost += emit[words[w].phones[s]];
                best = imin(best, tok[s].cost);
            }
            entry[w].cost = DEAD;
        }
        for (size_t i = 0; i < n_nodes; i++)
            nodes[i].cost = nodes[i].cost - best > c->cfg.beam ? DEAD : nodes[i].cost - best;
        tok = nodes;
        for (int w = 0; w < n_words; tok += words[w++].n_phones) {
            struct token end = tok[words[w].n_phones - 1];
            if (end.cost == DEAD) continue;
            int32_t id = c->n_links++;
            c->links[id] = (struct link){end.link, t, (uint16_t)w};
            if (end.cost < best_exit) {
                best_exit = end.cost;
                c->final_link = id;
            }
            for (int v = 0; v < n_words; v++) {
                int32_t cost = end.cost + c->cfg.word_penalty +
                               bigram_cost(lm, n_lm, w, v, words[v].backoff);
                if (cost < entry[v].cost) entry[v] = (struct token){cost, id};
            }
        }
        h = mix(h, (uint32_t)best);
    }
    free(nodes);
    return (long)(h >> 1);
}

/* Copies at most cap words of the best path to out. */
long sp_backtrace(struct sp_ctx *c, uint16_t *out, int cap) {
    uint32_t h = 1;
    for (int32_t at = c->final_link; at >= 0; at = c->links[at].prev) c->n_hyp++;
    c->hyp = malloc(((size_t)c->n_hyp + 1) * sizeof *c->hyp);
    if (!c->hyp) return -1;
    int slot = c->n_hyp;
    for (int32_t at = c->final_link; at >= 0; at = c->links[at].prev) {
        c->hyp[--slot] = c->links[at].word;
        h = mix(mix(h, c->hyp[slot]), (uint32_t)c->links[at].frame);
    }
    for (int i = 0; i < imin(cap, c->n_hyp); i++) out[i] = c->hyp[i];
    return (long)(h >> 1);
}

static int find_word(const struct sp_word *words, int n_words, const char *text, size_t len) {
    char name[sizeof words->name];
    memcpy(name, text, len);
    name[len] = '\0';
    for (int w = 0; w < n_words; w++)
        if (strcmp(words[w].name, name) == 0) return w;
    return -1;
}

/* Word edit distance from the best path to a transcript separated by spaces. */
long sp_word_errors(struct sp_ctx *c, const struct sp_word *words, int n_words, const char *text) {
    int32_t *row = malloc(((size_t)c->n_hyp + 1) * sizeof *row);
    if (!row) return -1;
    for (int j = 0; j <= c->n_hyp; j++) row[j] = j;
    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        size_t len = strcspn(text, " ");
        int32_t diagonal = row[0]++;
        for (int j = 1; j <= c->n_hyp; j++) {
            int32_t swap = diagonal + (find_word(words, n_words, text, len) != c->hyp[j - 1]);
            diagonal = row[j];
            row[j] = imin(swap, imin(row[j], row[j - 1]) + 1);
        }
        text += len;
    }
    long errors = row[c->n_hyp];
    free(row);
    return errors;
}
