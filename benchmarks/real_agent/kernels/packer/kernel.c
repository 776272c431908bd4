/* Weight packer: prunes, quantises and entropy-codes a model's tensors, and unpacks them again.
 * Stages are called once each, in file order (those that name a tensor, once per tensor).
 * A negative result is an error. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TENSORS 24
#define GROUP 32 /* weights that share a step */
#define BLOCK 64 /* bytes in a dictionary entry */
#define GAP_MORE 255
#define MIN_RUN 3
#define MAX_RUN 18
#define NSYM (256 + MAX_RUN - MIN_RUN + 1)
#define MAX_LEN 14

typedef struct {
    uint16_t rows, cols, keep; /* keep is in thousandths */
    uint32_t count, nnz, ngaps, ngroups, first_ref;
    float peak;
    float *w, *salience, *vals;
    uint8_t *gaps, *codes;
    uint16_t *steps;
} Tensor;

typedef struct { uint8_t *data; uint32_t *hash; uint16_t *refs; uint32_t used, nrefs; } Dict;
typedef struct { uint32_t weight; int16_t parent; } Node;
typedef struct { uint8_t *data; size_t size; uint32_t crc; } Blob;

typedef struct Packer {
    Tensor tensor[MAX_TENSORS];
    int ntensors;
    Dict dict;
    Blob plain, packed, unpacked;
    size_t gap_at[MAX_TENSORS], step_at[MAX_TENSORS], ref_at, dict_at;
    uint16_t *tokens;
    size_t ntokens;
    uint32_t freq[NSYM];
    uint16_t code[NSYM], by_code[NSYM], per_len[MAX_LEN + 1];
    uint8_t len[NSYM];
} Packer;

static void *grab(size_t n, size_t size) {
    void *p = calloc(n ? n : 1, size);
    if (!p) abort();
    return p;
}

static uint32_t ceil_div(uint32_t a, uint32_t b) { return (a + b - 1) / b; }

static uint32_t crc32_of(const uint8_t *p, size_t n) {
    uint32_t crc = 0xFFFFFFFFu;
    for (size_t i = 0; i < n; i++) {
        crc ^= p[i];
        for (int k = 0; k < 8; k++)
            crc = (crc >> 1) ^ (0xEDB88320u & (0u - (crc & 1)));
    }
    return ~crc;
}

Packer *wp_create(void) { return grab(1, sizeof(Packer)); }

void wp_destroy(Packer *pk) {
    if (!pk) return;
    for (int i = 0; i < pk->ntensors; i++) {
        Tensor *t = &pk->tensor[i];
        free(t->w);
        free(t->salience);
        free(t->vals);
        free(t->gaps);
        free(t->codes);
        free(t->steps);
    }
    free(pk->dict.data);
    free(pk->dict.hash);
    free(pk->dict.refs);
    free(pk->plain.data);
    free(pk->packed.data);
    free(pk->unpacked.data);
    free(pk->tokens);
    free(pk);
}

/* Copies a row-major matrix in and returns its id. */
long wp_add_tensor(Packer *pk, const float *w, int rows, int cols, int keep) {
    if (pk->ntensors == MAX_TENSORS || keep < 1 || keep > 1000) return -1;
    if (rows < 1 || cols < 1 || rows > 16384 || cols > 16384) return -1;
    if (rows * cols * keep < 1000) return -1;
    Tensor *t = &pk->tensor[pk->ntensors];
    t->rows = (uint16_t)rows;
    t->cols = (uint16_t)cols;
    t->keep = (uint16_t)keep;
    t->count = (uint32_t)(rows * cols);
    t->w = grab(t->count, sizeof *t->w);
    memcpy(t->w, w, t->count * sizeof *w);
    t->salience = grab(t->cols, sizeof(float));
    for (int c = 0; c < cols; c++) t->salience[c] = 1.0f;
    return pk->ntensors++;
}

/* An input channel matters as much as its activations vary. acts is samples x cols. */
long wp_calibrate(Packer *pk, int id, const int16_t *acts, int samples) {
    if (id < 0 || id >= pk->ntensors || samples < 1 || samples > UINT16_MAX) return -1;
    Tensor *t = &pk->tensor[id];
    long total = 0;
    for (size_t c = 0; c < t->cols; c++) {
        int32_t sum = 0;
        for (int s = 0; s < samples; s++) sum += acts[(size_t)s * t->cols + c];
        int32_t mean = sum / samples;
        int64_t spread = 0;
        for (int s = 0; s < samples; s++) {
            int64_t d = acts[(size_t)s * t->cols + c] - mean;
            spread += d * d;
        }
        double var = (double)spread / samples;
        t->salience[c] = var > 1.0 ? (float)sqrt(var) : 1.0f;
        total += (long)t->salience[c];
    }
    return total;
}

static void rank_columns(const float *score, uint16_t *order, int n) {
    for (int i = 0; i < n; i++) {
        int j = i;
        for (; j > 0 && score[order[j - 1]] < score[i]; j--) order[j] = order[j - 1];
        order[j] = (uint16_t)i;
    }
}

/* Every row keeps its best share of weights; ties go to the earlier column. */
long wp_prune(Packer *pk) {
    long dropped = 0;
    for (int i = 0; i < pk->ntensors; i++) {
        Tensor *t = &pk->tensor[i];
        int quota = (int)ceil_div((uint32_t)t->cols * t->keep, 1000);
        if (quota >= t->cols) continue;
        float *score = grab(t->cols, sizeof *score);
        uint16_t *order = grab(t->cols, sizeof *order);
        for (size_t r = 0; r < t->rows; r++) {
            float *row = t->w + r * t->cols;
            for (int c = 0; c < t->cols; c++) score[c] = fabsf(row[c]) * t->salience[c];
            rank_columns(score, order, t->cols);
            for (int k = quota; k < t->cols; k++) row[order[k]] = 0.0f;
            dropped += t->cols - quota;
        }
        free(order);
        free(score);
    }
    return dropped;
}

/* Sparse layout: the surviving values, and for each the number of zeros skipped before it. */
long wp_layout(Packer *pk) {
    long bytes = 0;
    for (int i = 0; i < pk->ntensors; i++) {
        Tensor *t = &pk->tensor[i];
        for (uint32_t k = 0; k < t->count; k++) t->nnz += t->w[k] != 0.0f;
        t->ngroups = ceil_div(t->nnz, GROUP);
        t->vals = grab((size_t)t->count * t->keep / 1000, sizeof *t->vals);
        t->gaps = grab(t->nnz + (t->count - t->nnz) / GAP_MORE, 1);
        uint32_t n = 0, gap = 0;
        for (uint32_t k = 0; n < t->nnz; k++) {
            if (t->w[k] == 0.0f) {
                gap++;
                continue;
            }
            for (; gap >= GAP_MORE; gap -= GAP_MORE) t->gaps[t->ngaps++] = GAP_MORE;
            t->gaps[t->ngaps++] = (uint8_t)gap;
            t->vals[n++] = t->w[k];
            if (fabsf(t->w[k]) > t->peak) t->peak = fabsf(t->w[k]);
            gap = 0;
        }
        bytes += t->ngaps;
    }
    return bytes;
}

static float step_size(const Tensor *t, uint16_t step) {
    return t->peak * (float)step / (65535.0f * 7.0f);
}

static int level_of(float scaled) {
    long q = lrintf(scaled);
    return q < -8 ? -8 : q > 7 ? 7 : (int)q;
}

/* Clipping the largest value a little often helps the rest, so try a few steps. */
static uint16_t choose_step(const Tensor *t, const float *v, int n) {
    float top = 0.0f, best_err = INFINITY;
    for (int k = 0; k < n; k++)
        if (fabsf(v[k]) > top) top = fabsf(v[k]);
    uint32_t full = (uint32_t)(top / t->peak * 65535.0f);
    uint16_t best = 1;
    for (uint32_t tenths = 10; tenths >= 8; tenths--) {
        uint16_t step = (uint16_t)(full * tenths / 10);
        if (step == 0) break;
        float size = step_size(t, step), inv = 1.0f / size, err = 0.0f;
        for (int k = 0; k < n; k++) {
            float e = v[k] - size * (float)level_of(v[k] * inv);
            err += e * e;
        }
        if (err < best_err) {
            best_err = err;
            best = step;
        }
    }
    return best;
}

static uint32_t code_bytes(const Tensor *t) { return t->ngroups * (GROUP / 2); }

/* Four bits to a weight, low nibble first. Returns the sum of the steps. */
long wp_quantise(Packer *pk) {
    long total = 0;
    for (int i = 0; i < pk->ntensors; i++) {
        Tensor *t = &pk->tensor[i];
        t->codes = grab(ceil_div(code_bytes(t), BLOCK), BLOCK);
        t->steps = grab(t->ngroups, sizeof *t->steps);
        for (uint32_t g = 0; g < t->ngroups; g++) {
            uint32_t left = t->nnz - g * GROUP;
            int n = left < GROUP ? (int)left : GROUP;
            const float *v = t->vals + g * GROUP;
            uint8_t *dst = t->codes + g * (GROUP / 2);
            t->steps[g] = choose_step(t, v, n);
            float inv = 1.0f / step_size(t, t->steps[g]);
            for (int k = 0; k < n; k++)
                dst[k >> 1] |= (uint8_t)((level_of(v[k] * inv) + 8) << (k & 1) * 4);
            total += t->steps[g];
        }
    }
    return total;
}

static uint32_t intern_block(Dict *d, const uint8_t *block) {
    uint32_t h = 2166136261u;
    for (int k = 0; k < BLOCK; k++) h = (h ^ block[k]) * 16777619u;
    for (uint32_t e = 0; e < d->used; e++)
        if (d->hash[e] == h && !memcmp(d->data + (size_t)e * BLOCK, block, BLOCK)) return e;
    memcpy(d->data + (size_t)d->used * BLOCK, block, BLOCK);
    d->hash[d->used] = h;
    return d->used++;
}

/* Tied and repeated weights give equal codes; store them once. Returns the distinct blocks. */
long wp_dedup(Packer *pk) {
    Dict *d = &pk->dict;
    uint32_t entries = 0;
    for (int i = 0; i < pk->ntensors; i++) {
        uint32_t blocks = ceil_div(pk->tensor[i].nnz, 2 * BLOCK);
        pk->tensor[i].first_ref = d->nrefs;
        d->nrefs += blocks;
        if (blocks > entries) entries = blocks;
    }
    d->data = grab(entries, BLOCK);
    d->hash = grab(entries, sizeof *d->hash);
    d->refs = grab(d->nrefs, sizeof *d->refs);
    for (int i = 0; i < pk->ntensors; i++) {
        const Tensor *t = &pk->tensor[i];
        uint16_t *ref = d->refs + t->first_ref;
        for (uint32_t at = 0; at < code_bytes(t); at += BLOCK) {
            uint32_t e = intern_block(d, t->codes + at);
            if (e > UINT16_MAX) return -1;
            *ref++ = (uint16_t)e;
        }
    }
    return d->used;
}

/* 16-bit fields go out as all low bytes, then all high bytes, which codes better. */
static size_t put_planes(uint8_t *dst, const uint16_t *src, size_t n) {
    for (size_t k = 0; k < n; k++) {
        dst[k] = (uint8_t)src[k];
        dst[n + k] = (uint8_t)(src[k] >> 8);
    }
    return 2 * n;
}

static uint16_t get_planes(const uint8_t *src, size_t n, size_t k) {
    return (uint16_t)(src[k] | src[n + k] << 8);
}

long wp_serialise(Packer *pk) {
    const Dict *d = &pk->dict;
    size_t need = (size_t)d->used * BLOCK + d->nrefs * sizeof *d->refs, at = 0;
    for (int i = 0; i < pk->ntensors; i++) {
        uint16_t section = (uint16_t)(pk->tensor[i].ngaps + 2 * pk->tensor[i].ngroups);
        need += section;
    }
    uint8_t *out = grab(need, 1);
    for (int i = 0; i < pk->ntensors; i++) {
        const Tensor *t = &pk->tensor[i];
        pk->gap_at[i] = at;
        memcpy(out + at, t->gaps, t->ngaps);
        at += t->ngaps;
        pk->step_at[i] = at;
        at += put_planes(out + at, t->steps, t->ngroups);
    }
    pk->ref_at = at;
    pk->dict_at = at + put_planes(out + at, d->refs, d->nrefs);
    memcpy(out + pk->dict_at, d->data, need - pk->dict_at);
    pk->plain.data = out;
    pk->plain.size = need;
    return (long)need;
}

static size_t span_of(const uint8_t *p, size_t n, uint8_t byte) {
    size_t k = 0;
    while (k < n && p[k] == byte) k++;
    return k;
}

/* Tokens below 256 are literals; the others repeat the previous byte. */
long wp_run_lengths(Packer *pk) {
    const uint8_t *src = pk->plain.data;
    size_t size = pk->plain.size, n = 0;
    uint8_t prev = 0;
    pk->tokens = grab(size, sizeof *src);
    for (size_t at = 0; at < size;) {
        size_t run = span_of(src + at, size - at, prev);
        uint16_t token;
        if (run < MIN_RUN) {
            token = prev = src[at++];
        } else {
            if (run > MAX_RUN) run = MAX_RUN;
            token = (uint16_t)(256 + run - MIN_RUN);
            at += run;
        }
        pk->tokens[n++] = token;
        pk->freq[token]++;
    }
    pk->ntokens = n;
    return (long)n;
}

static int lightest(const Node *node, int n, int except) {
    int32_t best = INT32_MAX;
    for (int k = 0; k < n; k++) {
        if (node[k].parent >= 0 || !node[k].weight || k == except) continue;
        int32_t key = (int32_t)node[k].weight * 1024 + k;
        if (key < best) best = key;
    }
    return best == INT32_MAX ? -1 : best & 1023;
}

/* Huffman lengths for the counts scaled down by shift. Returns the longest. */
static int code_lengths(const uint32_t *freq, int shift, uint8_t *len) {
    Node node[2 * NSYM - 1];
    int n = NSYM, longest = 0;
    for (int s = 0; s < NSYM; s++)
        node[s] = (Node){freq[s] ? ((freq[s] - 1) >> shift) + 1 : 0, -1};
    for (;;) {
        int a = lightest(node, n, -1), b = lightest(node, n, a);
        if (b < 0) break;
        node[a].parent = node[b].parent = (int16_t)n;
        node[n++] = (Node){node[a].weight + node[b].weight, -1};
    }
    for (int s = 0; s < NSYM; s++) {
        int depth = 0;
        for (int k = s; node[k].parent >= 0; k = node[k].parent) depth++;
        if (freq[s] && !depth) depth = 1;
        len[s] = (uint8_t)depth;
        if (depth > longest) longest = depth;
    }
    return longest;
}

/* Canonical codes. The counts are flattened until the tree is shallow enough. Returns bits. */
long wp_build_codes(Packer *pk) {
    int shift = 0, rank = 0;
    while (code_lengths(pk->freq, shift, pk->len) > MAX_LEN) shift++;
    uint32_t next = 0;
    uint64_t bits = 0;
    for (int l = 1; l <= MAX_LEN; l++, next <<= 1) {
        for (int s = 0; s < NSYM; s++) {
            if (pk->len[s] != l) continue;
            pk->code[s] = (uint16_t)next++;
            pk->by_code[rank++] = (uint16_t)s;
            pk->per_len[l]++;
            bits += (uint64_t)pk->freq[s] * (unsigned)l;
        }
    }
    pk->packed.size = (size_t)((bits + 7) / 8);
    return (long)bits;
}

/* Most significant bit first. Returns the packed stream's checksum. */
long wp_encode(Packer *pk) {
    Blob *out = &pk->packed;
    uint8_t *dst = out->data = grab(out->size, 1);
    uint32_t acc = 0;
    int fill = 0;
    for (size_t k = 0; k < pk->ntokens; k++) {
        uint16_t s = pk->tokens[k];
        acc = acc << pk->len[s] | pk->code[s];
        for (fill += pk->len[s]; fill >= 8; fill -= 8) *dst++ = (uint8_t)(acc >> (fill - 8));
    }
    if (fill) *dst = (uint8_t)(acc << (8 - fill));
    out->crc = crc32_of(out->data, out->size);
    return (long)(out->crc >> 1);
}

/* A bit at a time; a lookup table can come later. */
static int read_symbol(const Packer *pk, size_t *cursor) {
    const Blob *in = &pk->packed;
    int code = 0, first = 0, rank = 0;
    size_t bit = *cursor;
    for (int l = 1; l <= MAX_LEN && bit >> 3 < in->size; l++) {
        code = code << 1 | (in->data[bit >> 3] >> (7 - (bit & 7)) & 1);
        bit++;
        if (code - first < pk->per_len[l]) {
            *cursor = bit;
            return pk->by_code[rank + code - first];
        }
        rank += pk->per_len[l];
        first = (first + pk->per_len[l]) << 1;
    }
    return -1;
}

long wp_decode(Packer *pk) {
    if (crc32_of(pk->packed.data, pk->packed.size) != pk->packed.crc) return -1;
    Blob *out = &pk->unpacked;
    size_t cursor = 0, want = pk->plain.size;
    uint8_t prev = 0;
    out->data = grab(want, 1);
    while (out->size < want) {
        int s = read_symbol(pk, &cursor);
        if (s < 0) return -1;
        if (s < 256) {
            out->data[out->size++] = prev = (uint8_t)s;
            continue;
        }
        size_t run = (size_t)(s - 256 + MIN_RUN);
        if (run > want - out->size) return -1;
        memset(out->data + out->size, prev, run);
        out->size += run;
    }
    return (long)cursor;
}

/* Rebuilds one dense tensor from the decoded stream. out holds rows x cols values. */
long wp_restore(const Packer *pk, int id, float *out) {
    if (id < 0 || id >= pk->ntensors || pk->unpacked.size != pk->plain.size) return -1;
    const Tensor *t = &pk->tensor[id];
    const uint8_t *base = pk->unpacked.data, *gap = base + pk->gap_at[id];
    uint32_t pos = 0;
    memset(out, 0, t->count * sizeof *out);
    for (uint32_t k = 0; k < t->nnz; k++) {
        do pos += *gap;
        while (*gap++ == GAP_MORE);
        if (pos >= t->count) return -1;
        uint32_t byte = k / 2;
        size_t e = get_planes(base + pk->ref_at, pk->dict.nrefs, t->first_ref + byte / BLOCK);
        uint8_t pair = base[pk->dict_at + e * BLOCK + byte % BLOCK];
        uint16_t step = get_planes(base + pk->step_at[id], t->ngroups, k / GROUP);
        out[pos++] = step_size(t, step) * (float)((pair >> (k & 1) * 4 & 15) - 8);
    }
    return t->nnz;
}
