/* Approximate nearest-neighbour search over int8 embeddings: inverted lists, 4-bit product
 * codes, metadata filters and an exact second pass. Stages return a digest, or -1 on failure. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { KSUB = 16, MAX_DIM = 256, MAX_LISTS = 1024, MAX_SUB = 64, MAX_PROBE = 32 };
enum { ROW_DELETED = 1, ROW_DUPLICATE = 2 };
enum { PAR_QUALITY = 20000 }; /* rows rated below this are demoted */

typedef struct { uint32_t id; uint16_t quality, age, category, list; uint8_t lang, flags; } Meta;
typedef struct { uint32_t start, count; } List;
typedef struct { uint32_t row; int32_t dist; } Cand;
typedef struct { uint32_t id; int32_t score; } Hit;
typedef struct { uint16_t filter, found; } Query;

typedef struct Index {
    int dim, nlist, nsub, dsub, code_bytes, nfilter, depth;
    uint32_t count, size, nquery;
    size_t words;
    float scale;
    int8_t *vec, *centroid, *qvec;
    int16_t *book;
    uint8_t *code;
    uint32_t *posting;
    uint64_t *allow;
    Meta *meta;
    List *list;
    Query *query;
    Cand *pool;
} Index;

static uint32_t mix(uint32_t h, uint32_t v) {
    h = (h ^ v) * 16777619u;
    return h ^ (h >> 15);
}

static int32_t dist8(const int8_t *a, const int8_t *b, int n) {
    int32_t s = 0;
    for (int i = 0; i < n; i++) {
        int16_t d = (int16_t)(a[i] - b[i]);
        s += d * d;
    }
    return s;
}

static int32_t dot8(const int8_t *a, const int8_t *b, int n) {
    int32_t s = 0;
    for (int i = 0; i < n; i++) s += a[i] * b[i];
    return s;
}

static int32_t dist16(const int16_t *a, const int16_t *b, int n) {
    int32_t s = 0;
    for (int i = 0; i < n; i++) s += (a[i] - b[i]) * (a[i] - b[i]);
    return s;
}

static const int8_t *row_vec(const Index *ix, uint32_t row) {
    return ix->vec + (size_t)row * ix->dim;
}

Index *vs_create(int dim, int nlist, int nsub) {
    if (dim < 1 || dim > MAX_DIM || nlist < 1 || nlist > MAX_LISTS) return NULL;
    if (nsub < 1 || nsub > MAX_SUB || nsub > dim) return NULL;
    Index *ix = calloc(1, sizeof *ix);
    if (!ix) return NULL;
    ix->dim = dim;
    ix->nlist = nlist;
    ix->nsub = nsub;
    ix->dsub = (dim + nsub - 1) / nsub;
    ix->code_bytes = nsub / 2;
    ix->scale = 1.0f;
    return ix;
}

void vs_destroy(Index *ix) {
    if (!ix) return;
    void *owned[] = {ix->vec,   ix->centroid, ix->qvec, ix->book,  ix->code, ix->posting,
                     ix->allow, ix->meta,     ix->list, ix->query, ix->pool};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) free(owned[i]);
    free(ix);
}

static size_t saturated(const float *x, size_t n, float limit) {
    size_t over = 0;
    for (size_t i = 0; i < n; i++) over += fabsf(x[i]) > limit;
    return over;
}

static void quantise(int8_t *out, const float *x, size_t n, float scale) {
    for (size_t i = 0; i < n; i++) {
        float v = x[i] * scale;
        v = v > 127.0f ? 127.0f : v < -127.0f ? -127.0f : v;
        out[i] = (int8_t)(v + copysignf(0.5f, v));
    }
}

/* Stores the corpus as int8, letting at most clip_ppm components per million saturate.
 * attr holds five words for each row: id, quality, age in days, category, language. */
int64_t vs_ingest(Index *ix, const float *x, const uint32_t *attr, uint32_t n, int clip_ppm) {
    size_t total = (size_t)n * ix->dim;
    size_t budget = (int)n * ix->dim * clip_ppm / 1000000;
    ix->vec = malloc(total);
    ix->meta = calloc(n, sizeof *ix->meta);
    if (!ix->vec || !ix->meta) return -1;
    float range = 1e-6f;
    for (size_t i = 0; i < total; i++)
        if (fabsf(x[i]) > range) range = fabsf(x[i]);
    while (range > 1e-6f && saturated(x, total, range * 0.995f) <= budget) range *= 0.995f;
    ix->scale = 127.0f / range;
    quantise(ix->vec, x, total, ix->scale);
    uint32_t h = n;
    for (uint32_t r = 0; r < n; r++, attr += 5) {
        Meta *m = &ix->meta[r];
        m->id = attr[0];
        m->quality = attr[1] > UINT16_MAX ? UINT16_MAX : (uint16_t)attr[1];
        m->age = attr[2] > 36500 ? 36500 : (uint16_t)attr[2];
        m->category = (uint16_t)attr[3];
        m->lang = attr[4] & 31;
        h = mix(h, (uint32_t)dot8(row_vec(ix, r), row_vec(ix, r), ix->dim));
    }
    ix->count = n;
    return h;
}

/* Unknown ids are ignored. */
int64_t vs_remove(Index *ix, const uint32_t *ids, int n) {
    uint32_t h = 0;
    for (int i = 0; i < n; i++) {
        for (uint32_t r = 0; r < ix->count; r++) {
            if (ix->meta[r].id != ids[i]) continue;
            ix->meta[r].flags |= ROW_DELETED;
            h = mix(h, r);
            break;
        }
    }
    return h;
}

static uint16_t nearest_list(const Index *ix, const int8_t *v) {
    int32_t best = INT32_MAX;
    uint16_t arg = 0;
    for (int c = 0; c < ix->nlist; c++) {
        int32_t d = dist8(v, ix->centroid + c * ix->dim, ix->dim);
        if (d < best) best = d, arg = (uint16_t)c;
    }
    return arg;
}

/* k-means on every step-th row. */
int64_t vs_cluster(Index *ix, uint32_t step, int rounds) {
    if (!step || !ix->count) return -1;
    int dim = ix->dim;
    uint32_t ns = (ix->count - 1) / step + 1, h = 0;
    ix->centroid = malloc((size_t)ix->nlist * dim);
    uint16_t *label = malloc(ns * sizeof *label);
    if (!ix->centroid || !label) return free(label), -1;
    for (int c = 0; c < ix->nlist; c++) {
        uint32_t pick = (uint32_t)((uint64_t)c * ns / ix->nlist);
        memcpy(ix->centroid + c * dim, row_vec(ix, pick * step), dim);
    }
    while (rounds-- > 0) {
        for (uint32_t s = 0; s < ns; s++) label[s] = nearest_list(ix, row_vec(ix, s * step));
        for (int c = 0; c < ix->nlist; c++) {
            int64_t sum[MAX_DIM] = {0}, members = 0;
            for (uint32_t s = 0; s < ns; s++) {
                if (label[s] != c) continue;
                const int8_t *v = row_vec(ix, s * step);
                for (int d = 0; d < dim; d++) sum[d] += v[d];
                members++;
            }
            for (int d = 0; d < dim; d++) ix->centroid[c * dim + d] = (int8_t)(sum[d] / members);
        }
    }
    for (int i = 0; i < ix->nlist * dim; i++) h = mix(h, (uint8_t)ix->centroid[i]);
    free(label);
    return h;
}

int64_t vs_build_lists(Index *ix) {
    ix->list = calloc(ix->nlist, sizeof *ix->list);
    if (!ix->list) return -1;
    for (uint32_t r = 0; r < ix->count; r++) {
        Meta *m = &ix->meta[r];
        if (m->flags & ROW_DELETED) continue;
        m->list = nearest_list(ix, row_vec(ix, r));
        ix->list[m->list].count++;
    }
    uint32_t at = 0, h = 0;
    for (List *l = ix->list; l < ix->list + ix->nlist; l++) {
        l->start = at;
        at += l->count;
        h = mix(h, l->count);
        l->count = 0;
    }
    ix->posting = malloc((at + 1) * sizeof *ix->posting);
    if (!ix->posting) return -1;
    for (uint32_t r = 0; r < ix->count; r++) {
        if (ix->meta[r].flags & ROW_DELETED) continue;
        List *l = &ix->list[ix->meta[r].list];
        ix->posting[l->start + l->count++] = r;
    }
    ix->size = at;
    return h;
}

/* Of two near-identical vectors in one list and language, the earlier one stays. */
int64_t vs_dedupe(Index *ix, int32_t radius) {
    uint32_t out = 0, h = 0;
    for (int c = 0; c < ix->nlist; c++) {
        List *l = &ix->list[c];
        uint32_t first = out;
        for (uint32_t p = l->start; p < l->start + l->count; p++) {
            uint32_t row = ix->posting[p], k;
            for (k = first; k < out; k++) {
                uint32_t other = ix->posting[k];
                if (ix->meta[other].lang != ix->meta[row].lang) continue;
                if (dist8(row_vec(ix, row), row_vec(ix, other), ix->dim) <= radius) break;
            }
            if (k == out) {
                ix->posting[out++] = row;
            } else {
                ix->meta[row].flags |= ROW_DUPLICATE;
                h = mix(h, row);
            }
        }
        *l = (List){first, out - first};
    }
    ix->size = out;
    return h;
}

/* Offset of v from a list's centre, padded with zeros to a whole number of subspaces. */
static void residual(const Index *ix, const int8_t *v, int list, int16_t *out) {
    const int8_t *c = ix->centroid + list * ix->dim;
    int d = 0;
    for (; d < ix->dim; d++) out[d] = (int16_t)(v[d] - c[d]);
    for (; d < ix->nsub * ix->dsub; d++) out[d] = 0;
}

static int nearest_word(const int16_t *book, const int16_t *r, int dsub) {
    int32_t best = INT32_MAX;
    int arg = 0;
    for (int k = 0; k < KSUB; k++) {
        int32_t d = dist16(r, book + k * dsub, dsub);
        if (d < best) best = d, arg = k;
    }
    return arg;
}

int64_t vs_train_codebooks(Index *ix, uint16_t samples, int rounds) {
    if (samples < KSUB || !ix->size) return -1;
    int dsub = ix->dsub, width = ix->nsub * dsub, rows = ix->size;
    int16_t *res = malloc((size_t)samples * width * sizeof *res);
    int32_t *sum = malloc(sizeof *sum * KSUB * dsub);
    ix->book = malloc(sizeof *ix->book * width * KSUB);
    if (!res || !sum || !ix->book) return free(res), free(sum), -1;
    for (int s = 0; s < samples; s++) {
        uint32_t row = ix->posting[s * rows / samples];
        residual(ix, row_vec(ix, row), ix->meta[row].list, res + s * width);
    }
    uint32_t h = 0;
    for (int m = 0; m < ix->nsub; m++) {
        int16_t *book = ix->book + m * KSUB * dsub;
        const int16_t *part = res + m * dsub;
        for (int k = 0; k < KSUB; k++)
            memcpy(book + k * dsub, part + k * (samples / KSUB) * width, dsub * sizeof *book);
        for (int it = 0; it < rounds; it++) {
            uint16_t members[KSUB] = {0};
            memset(sum, 0, sizeof *sum * KSUB * dsub);
            for (int s = 0; s < samples; s++) {
                int k = nearest_word(book, part + s * width, dsub);
                for (int d = 0; d < dsub; d++) sum[k * dsub + d] += part[s * width + d];
                members[k]++;
            }
            for (int i = 0; i < KSUB * dsub; i++)
                if (members[i / dsub]) book[i] = (int16_t)(sum[i] / members[i / dsub]);
        }
        for (int i = 0; i < KSUB * dsub; i++) h = mix(h, (uint16_t)book[i]);
    }
    free(res);
    free(sum);
    return h;
}

/* Two codes to a byte, low nibble first. */
int64_t vs_encode(Index *ix) {
    ix->code = calloc(ix->size, ix->code_bytes);
    if (!ix->code) return -1;
    int16_t res[MAX_DIM + MAX_SUB];
    uint32_t h = 0;
    for (uint32_t p = 0; p < ix->size; p++) {
        uint32_t row = ix->posting[p];
        uint8_t *code = ix->code + (size_t)p * ix->code_bytes;
        residual(ix, row_vec(ix, row), ix->meta[row].list, res);
        for (int m = 0; m < ix->nsub; m++) {
            int k = nearest_word(ix->book + m * ix->dsub * KSUB, res + m * ix->dsub, ix->dsub);
            code[m >> 1] |= (uint8_t)(k << (m & 1) * 4);
        }
        for (int b = 0; b < ix->code_bytes; b++) h = mix(h, code[b]);
    }
    return h;
}

/* Category 0 is the root, and a parent always has a lower number than its children. */
static int within(const uint16_t *parent, uint16_t category, uint32_t ancestor) {
    while (category != ancestor && category != 0) category = parent[category];
    return category == ancestor;
}

/* spec holds three words for each filter: category, language mask, greatest age. */
int64_t vs_compile_filters(Index *ix, const uint32_t *spec, int n, const uint16_t *parent) {
    ix->words = ((size_t)ix->count + 63) / 64;
    ix->allow = calloc(n * ix->words, sizeof *ix->allow);
    if (!ix->allow) return -1;
    uint32_t h = 0;
    for (int f = 0; f < n; f++, spec += 3) {
        uint64_t *bits = ix->allow + f * ix->words;
        for (uint32_t p = 0; p < ix->size; p++) {
            uint32_t e = ix->posting[p];
            const Meta *m = &ix->meta[e];
            if (!within(parent, m->category, spec[0])) continue;
            if (!(spec[1] >> m->lang & 1) || m->age > spec[2]) continue;
            bits[e >> 6] |= UINT64_C(1) << (e & 63);
            h = mix(h, m->id);
        }
    }
    ix->nfilter = n;
    return h;
}

/* Keeps the cap closest candidates in order; among equals the first offered wins. */
static int offer(Cand *best, int len, int cap, Cand c) {
    if (len == cap && c.dist >= best[len - 1].dist) return len;
    int i = len < cap ? len++ : len - 1;
    for (; i > 0 && best[i - 1].dist > c.dist; i--) best[i] = best[i - 1];
    best[i] = c;
    return len;
}

static void scan_list(const Index *ix, const int8_t *v, int list, Query *q, Cand *pool) {
    int16_t res[MAX_DIM + MAX_SUB];
    int dsub = ix->dsub;
    int32_t table[dsub][KSUB];
    residual(ix, v, list, res);
    for (int m = 0; m < ix->nsub; m++)
        for (int k = 0; k < KSUB; k++)
            table[m][k] = dist16(res + m * dsub, ix->book + (m * KSUB + k) * dsub, dsub);
    const uint64_t *bits = ix->allow + q->filter * ix->words;
    const List *l = &ix->list[list];
    for (uint32_t p = l->start, end = p + l->count; p < end; p++) {
        Cand c = {ix->posting[p], 0};
        const uint8_t *code = ix->code + (size_t)p * ix->code_bytes;
        for (int m = 0; m < ix->nsub; m++) c.dist += table[m][code[m >> 1] >> (m & 1) * 4 & 15];
        if (bits[c.row / 64] >> c.row % 64 & 1)
            q->found = (uint16_t)offer(pool, q->found, ix->depth, c);
    }
}

int64_t vs_search(Index *ix, const float *x, const uint16_t *filter, uint32_t n, int nprobe,
                  int depth) {
    if (nprobe < 1 || nprobe > MAX_PROBE || depth < 1 || depth > UINT16_MAX) return -1;
    ix->qvec = malloc((size_t)n * ix->dim);
    ix->query = calloc(n, sizeof *ix->query);
    ix->pool = malloc(sizeof *ix->pool * n * depth);
    if (!ix->qvec || !ix->query || !ix->pool) return -1;
    ix->nquery = n;
    ix->depth = depth;
    quantise(ix->qvec, x, (size_t)n * ix->dim, ix->scale);
    uint32_t h = 0;
    for (size_t i = 0; i < n; i++) {
        if (filter[i] >= ix->nfilter) return -1;
        const int8_t *v = ix->qvec + i * ix->dim;
        Query *q = &ix->query[i];
        Cand order[MAX_PROBE], *pool = ix->pool + i * depth;
        int len = 0;
        q->filter = filter[i];
        for (int c = 0; c < ix->nlist; c++) {
            Cand centre = {(uint32_t)c, dist8(v, ix->centroid + c * ix->dim, ix->dim)};
            len = offer(order, len, ix->nlist, centre);
        }
        for (int p = 0; p < len && p < nprobe; p++) scan_list(ix, v, (int)order[p].row, q, pool);
        for (int k = 0; k < q->found; k++) h = mix(h, pool[k].row + (uint32_t)pool[k].dist);
    }
    return h;
}

/* Q15. */
static int32_t cosine(const int8_t *a, const int8_t *b, int n) {
    double norms = (double)dot8(a, a, n) * dot8(b, b, n);
    return norms > 0 ? (int32_t)(32768.0 * dot8(a, b, n) / sqrt(norms)) : 0;
}

static uint16_t freshness(uint16_t age, uint16_t half_life) {
    return (uint16_t)(UINT64_C(65535) * half_life / (half_life + age));
}

static int32_t blend(int32_t similarity, const Meta *m, uint16_t half_life) {
    int64_t quality = m->quality;
    uint16_t fresh = freshness(m->age, half_life);
    int32_t prior = (quality - PAR_QUALITY) * fresh / 65535;
    return similarity * 7 + prior / 2;
}

/* Writes k ids and scores for each query; unused places hold zeros. */
int64_t vs_rerank(Index *ix, int k, uint16_t half_life, uint32_t *ids, int32_t *scores) {
    if (k < 1 || !half_life) return -1;
    Hit *hit = malloc(ix->depth * sizeof *hit);
    if (!hit) return -1;
    uint32_t h = 0;
    for (size_t i = 0; i < ix->nquery; i++, ids += k, scores += k) {
        const Cand *pool = ix->pool + i * ix->depth;
        int found = ix->query[i].found;
        for (int c = 0; c < found; c++) {
            int32_t sim = cosine(ix->qvec + i * ix->dim, row_vec(ix, pool[c].row), ix->dim);
            hit[c].id = ix->meta[pool[c].row].id;
            hit[c].score = blend(sim, &ix->meta[pool[c].row], half_life);
        }
        for (int a = 0; a < found; a++) {
            for (int b = a + 1; b < found; b++) {
                if (hit[b].score < hit[a].score) continue;
                if (hit[b].score == hit[a].score && hit[b].id > hit[a].id) continue;
                Hit t = hit[a];
                hit[a] = hit[b];
                hit[b] = t;
            }
        }
        for (int j = 0; j < k; j++) {
            ids[j] = j < found ? hit[j].id : 0;
            scores[j] = j < found ? hit[j].score : 0;
            h = mix(mix(h, ids[j]), (uint32_t)scores[j]);
        }
    }
    free(hit);
    return h;
}
