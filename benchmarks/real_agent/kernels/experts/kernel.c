/* A mixture-of-experts feed-forward layer in fixed point. Activations are 16-bit at the edges
 * and 8-bit inside; expert weights are 4-bit, with one scale for each group of columns. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 16, TILE = 4, MAX_PICKS = 4, ACT_STEP = 32, ONE = 1 << 16, DROPPED = -1 };

typedef struct {
    int rows, cols;
    int stride, groups; /* bytes and scales in one row */
    uint8_t *codes, *scales;
} Matrix;

typedef struct {
    Matrix up, down;
    int32_t bias, first;
    int64_t mass;
    uint16_t demand, taken, adopted;
} Expert;

typedef struct {
    uint16_t token, gate;
    int16_t expert;
    uint8_t rank;
} Pick;

typedef struct {
    int tokens, dim, hidden, nexperts, top, capacity;
    int npicks, nrows, max_rows, act_range, act_len;
    uint32_t decay;
    Expert *experts;
    Pick *picks;
    int8_t *router, *normed, *batch, *mid;
    int16_t *input, *act, *result;
    int32_t *logits, *probs, *order, *row_pick, *wide, *narrow;
    uint16_t *mid_step;
} Moe;

static int div_up(int a, int b) { return (a + b - 1) / b; }

static int32_t clamp(int64_t v, int32_t lo, int32_t hi) {
    return v < lo ? lo : v > hi ? hi : (int32_t)v;
}

/* Nearest integer to a / b for positive b, halves away from zero. */
static int64_t div_round(int64_t a, int64_t b) {
    return (a < 0 ? a - b / 2 : a + b / 2) / b;
}

static uint32_t isqrt(uint32_t v) {
    uint32_t root = 0;
    for (uint32_t bit = 1u << 15; bit; bit >>= 1)
        if ((root | bit) * (root | bit) <= v)
            root |= bit;
    return root;
}

/* v * (factor / 2^32)^n, truncating as the accelerator does. */
static uint32_t attenuate(uint32_t v, uint32_t factor, int32_t n) {
    for (; n > 0 && v; n--)
        v = (uint32_t)((uint64_t)v * factor >> 32);
    return v;
}

static void *zeroed(size_t count, size_t size) {
    void *p = calloc(count ? count : 1, size);
    if (!p)
        abort();
    return p;
}

static void matrix_init(Matrix *m, int rows, int cols) {
    m->rows = rows;
    m->cols = cols;
    m->stride = (cols + 1) / 2;
    m->groups = div_up(cols, GROUP);
    m->codes = zeroed(rows, m->stride);
    m->scales = zeroed(rows, m->groups);
}

static void matrix_pack(Matrix *m, const int8_t *src) {
    memset(m->codes, 0, (size_t)m->rows * m->stride);
    for (int r = 0; r < m->rows; r++, src += m->cols) {
        uint8_t *codes = m->codes + r * m->stride;
        for (int g = 0; g < m->groups; g++) {
            int begin = g * GROUP, peak = 0;
            int end = m->cols - begin < GROUP ? m->cols : begin + GROUP;
            for (int j = begin; j < end; j++)
                if (abs(src[j]) > peak)
                    peak = abs(src[j]);
            int scale = div_up(peak, 7);
            m->scales[r * m->groups + g] = (uint8_t)scale;
            for (int j = begin; j < end; j++) {
                int code = (src[j] + 8 * scale + scale / 2) / scale;
                codes[j >> 1] |= (uint8_t)(code << (j & 1) * 4);
            }
        }
    }
}

static int matrix_at(const Matrix *m, int r, int j) {
    int byte = m->codes[r * m->stride + (j >> 1)];
    int code = j & 1 ? byte >> 4 : byte & 15;
    return (code - 8) * m->scales[r * m->groups + j / GROUP];
}

/* out = in * transpose(m) for one tile of rows. */
static void tile_product(const Matrix *m, const int8_t *in, int32_t *out) {
    memset(out, 0, sizeof *out * TILE * m->rows);
    for (int j = 0; j < m->cols; j++)
        for (int r = 0; r < m->rows; r++) {
            int w = matrix_at(m, r, j);
            for (int i = 0; i < TILE; i++)
                out[i * m->rows + r] += w * in[i * m->cols + j];
        }
}

/* The activation is SiLU on Q8 values, tabulated and interpolated. */
static void build_activation(Moe *c) {
    c->act_len = div_up(2 * c->act_range, ACT_STEP) + 1;
    c->act = zeroed(c->act_len, sizeof *c->act);
    for (int i = 0; i < c->act_len; i++) {
        double x = i * ACT_STEP - c->act_range;
        c->act[i] = (int16_t)lround(x / (1.0 + exp(-x / 256.0)));
    }
}

static int32_t activation(const Moe *c, int32_t x) {
    int pos = clamp(x, -c->act_range, c->act_range - 1) + c->act_range;
    const int16_t *knot = c->act + pos / ACT_STEP;
    return knot[0] + (knot[1] - knot[0]) * (pos % ACT_STEP) / ACT_STEP;
}

/* slack is the capacity factor in percent; temperature is in logit units. */
Moe *moe_create(int tokens, int dim, int hidden, int nexperts, int top, int slack,
                int temperature, int act_range) {
    if (tokens < 1 || tokens > 32767 || dim < 1 || dim > 4096 || hidden < 1 || hidden > 16384)
        return NULL;
    if (top < 1 || top > MAX_PICKS || nexperts < top || nexperts > 256)
        return NULL;
    if (slack < 1 || slack > 800 || temperature < 1 || act_range < 1 || act_range > 16384)
        return NULL;
    Moe *c = zeroed(1, sizeof *c);
    c->tokens = tokens;
    c->dim = dim;
    c->hidden = hidden;
    c->nexperts = nexperts;
    c->top = top;
    c->act_range = act_range;
    c->decay = (uint32_t)(exp(-1.0 / temperature) * 4294967295.0);
    c->npicks = tokens * top;
    c->capacity = div_up(c->npicks * slack, nexperts * 100);
    c->max_rows = nexperts * c->capacity;

    c->experts = zeroed(nexperts, sizeof *c->experts);
    for (int e = 0; e < nexperts; e++) {
        matrix_init(&c->experts[e].up, hidden, dim);
        matrix_init(&c->experts[e].down, dim, hidden);
    }
    size_t cells = (size_t)tokens * dim, scores = (size_t)tokens * nexperts;
    c->router = zeroed(nexperts, dim);
    c->input = zeroed(cells, sizeof *c->input);
    c->normed = zeroed(cells, 1);
    c->logits = zeroed(scores, sizeof *c->logits);
    c->probs = zeroed(scores, sizeof *c->probs);
    c->picks = zeroed(c->npicks, sizeof *c->picks);
    c->order = zeroed(c->npicks, sizeof *c->order);
    c->row_pick = zeroed(c->max_rows, sizeof *c->row_pick);
    c->batch = zeroed(c->max_rows, dim);
    c->wide = zeroed(c->max_rows, hidden * sizeof *c->wide);
    c->mid = zeroed(c->max_rows, hidden);
    c->mid_step = zeroed(c->max_rows, sizeof *c->mid_step);
    c->narrow = zeroed(c->max_rows, dim * sizeof *c->narrow);
    c->result = zeroed(cells, sizeof *c->result);
    build_activation(c);
    return c;
}

void moe_destroy(Moe *c) {
    if (!c)
        return;
    for (int e = 0; e < c->nexperts; e++) {
        free(c->experts[e].up.codes);
        free(c->experts[e].up.scales);
        free(c->experts[e].down.codes);
        free(c->experts[e].down.scales);
    }
    void *owned[] = {c->experts, c->router, c->input,  c->normed,   c->logits, c->probs,
                     c->picks,   c->order,  c->batch,  c->row_pick, c->wide,   c->mid,
                     c->narrow,  c->act,    c->result, c->mid_step};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    free(c);
}

/* For each expert, the blob holds its router row, its up matrix and its down matrix. */
void moe_load_weights(Moe *c, const int8_t *blob, const int16_t *bias) {
    size_t area = (size_t)c->dim * c->hidden;
    for (int e = 0; e < c->nexperts; e++) {
        Expert *ex = &c->experts[e];
        for (int j = 0; j < c->dim; j++)
            c->router[j * c->nexperts + e] = *blob++;
        matrix_pack(&ex->up, blob);
        matrix_pack(&ex->down, blob + area);
        blob += 2 * area;
        ex->bias = bias[e];
    }
}

/* RMS normalisation; the result has a root mean square of about 40. */
void moe_normalize(Moe *c, const int16_t *input) {
    memcpy(c->input, input, sizeof *input * c->tokens * c->dim);
    for (int t = 0; t < c->tokens; t++) {
        const int16_t *x = c->input + t * c->dim;
        int32_t energy = 0;
        for (int j = 0; j < c->dim; j++)
            energy += x[j] * x[j];
        for (int j = 0; j < c->dim; j++) {
            int32_t rms = (int32_t)isqrt((uint32_t)(energy / c->dim)) + 1;
            c->normed[t * c->dim + j] = (int8_t)clamp(div_round(x[j] * 40, rms), -127, 127);
        }
    }
}

void moe_score(Moe *c) {
    for (int e = 0; e < c->nexperts; e++)
        for (int t = 0; t < c->tokens; t++) {
            int32_t dot = 0;
            for (int j = 0; j < c->dim; j++)
                dot += c->normed[t * c->dim + j] * c->router[j * c->nexperts + e];
            c->logits[t * c->nexperts + e] = dot / 128 + c->experts[e].bias;
        }
}

/* Turns logits into Q16 probabilities and picks each token's best experts. */
void moe_route(Moe *c) {
    for (int e = 0; e < c->nexperts; e++) {
        c->experts[e].mass = 0;
        c->experts[e].demand = 0;
    }
    for (int t = 0; t < c->tokens; t++) {
        const int32_t *logit = c->logits + t * c->nexperts;
        int32_t *prob = c->probs + t * c->nexperts;
        Pick *mine = c->picks + t * c->top;
        uint64_t used = 0;
        for (int k = 0; k < c->top; k++) {
            int best = -1;
            for (int e = 0; e < c->nexperts; e++)
                if (!(used >> e & 1) && (best < 0 || logit[e] > logit[best]))
                    best = e;
            used |= UINT64_C(1) << best;
            mine[k] = (Pick){.token = (uint16_t)t, .expert = (int16_t)best, .rank = (uint8_t)k};
            c->experts[best].demand++;
        }
        int32_t peak = logit[mine[0].expert];
        int64_t total = 0;
        for (int e = 0; e < c->nexperts; e++) {
            prob[e] = (int32_t)attenuate(1u << 30, c->decay, peak - logit[e]);
            total += prob[e];
        }
        for (int e = 0; e < c->nexperts; e++) {
            prob[e] = (int32_t)((int64_t)prob[e] * (ONE - 1) / total);
            c->experts[e].mass += prob[e];
        }
        for (int k = 0; k < c->top; k++)
            mine[k].gate = (uint16_t)prob[mine[k].expert];
    }
}

static int goes_before(const Pick *a, const Pick *b) {
    return a->rank != b->rank ? a->rank < b->rank : a->gate > b->gate;
}

/* First choices are served before second ones, and confident tokens before doubtful ones. */
void moe_limit(Moe *c) {
    for (int p = 0; p < c->npicks; p++) {
        int i = p;
        for (; i > 0 && goes_before(&c->picks[p], &c->picks[c->order[i - 1]]); i--)
            c->order[i] = c->order[i - 1];
        c->order[i] = p;
    }
    for (int e = 0; e < c->nexperts; e++)
        c->experts[e].taken = c->experts[e].adopted = 0;
    for (int i = 0; i < c->npicks; i++) {
        Pick *pick = &c->picks[c->order[i]];
        Expert *ex = &c->experts[pick->expert];
        if (ex->taken < c->capacity)
            ex->taken++;
        else
            pick->expert = DROPPED;
    }
}

static int token_uses(const Moe *c, int token, int expert) {
    for (int k = 0; k < c->top; k++)
        if (c->picks[token * c->top + k].expert == expert)
            return 1;
    return 0;
}

/* A dropped pick moves to the likeliest expert with room, if that one is likely enough. */
void moe_reroute(Moe *c, int min_prob) {
    for (int i = 0; i < c->npicks; i++) {
        Pick *pick = &c->picks[c->order[i]];
        if (pick->expert != DROPPED)
            continue;
        const int32_t *prob = c->probs + pick->token * c->nexperts;
        int shortlist[32], count = 0;
        for (int e = 0; e < c->nexperts; e++) {
            if (token_uses(c, pick->token, e) || c->experts[e].taken >= c->capacity)
                continue;
            if (prob[e] >= min_prob)
                shortlist[count++] = e;
        }
        if (!count)
            continue;
        int best = shortlist[0];
        for (int k = 1; k < count; k++)
            if (prob[shortlist[k]] > prob[best])
                best = shortlist[k];
        pick->expert = (int16_t)best;
        pick->gate = (uint16_t)prob[best];
        c->experts[best].taken++;
        c->experts[best].adopted++;
    }
}

/* Lays the tokens out expert by expert, each run padded with zero rows to whole tiles. */
void moe_permute(Moe *c) {
    int row = 0;
    for (int e = 0; e < c->nexperts; e++) {
        c->experts[e].first = row;
        for (int p = 0; p < c->npicks; p++) {
            if (c->picks[p].expert != e)
                continue;
            memcpy(c->batch + row * c->dim, c->normed + c->picks[p].token * c->dim, c->dim);
            c->row_pick[row++] = p;
        }
        for (; row % TILE; row++) {
            memset(c->batch + row * c->dim, 0, c->dim);
            c->row_pick[row] = DROPPED;
        }
    }
    c->nrows = row;
}

void moe_project_up(Moe *c) {
    for (int e = 0; e < c->nexperts; e++) {
        const Expert *ex = &c->experts[e];
        for (int i = 0; i < ex->taken; i += TILE) {
            size_t row = ex->first + i;
            tile_product(&ex->up, c->batch + row * c->dim, c->wide + row * c->hidden);
        }
    }
}

/* Applies the activation, then brings each row back to 8 bits with a step of its own. */
void moe_activate(Moe *c) {
    for (int row = 0; row < c->nrows; row++) {
        const int32_t *sums = c->wide + (size_t)row * c->hidden;
        int8_t *q = c->mid + (size_t)row * c->hidden;
        int32_t h[1024], peak = 0;
        for (int j = 0; j < c->hidden; j++) {
            h[j] = activation(c, sums[j] / 16);
            if (abs(h[j]) > peak)
                peak = abs(h[j]);
        }
        uint16_t step = 1;
        while (step * 127 < peak)
            step++;
        c->mid_step[row] = step;
        for (int j = 0; j < c->hidden; j++)
            q[j] = (int8_t)div_round(h[j], step);
    }
}

void moe_project_down(Moe *c) {
    for (int e = 0; e < c->nexperts; e++) {
        const Expert *ex = &c->experts[e];
        size_t end = ex->first + ex->taken;
        for (size_t row = ex->first; row < end; row += TILE)
            tile_product(&ex->down, c->mid + row * c->hidden, c->narrow + row * c->dim);
    }
}

static int find_row(const Moe *c, int pick) {
    for (int row = 0; row < c->nrows; row++)
        if (c->row_pick[row] == pick)
            return row;
    return DROPPED;
}

/* Adds the gate-weighted mean of the experts' answers to the residual stream. */
const int16_t *moe_combine(Moe *c) {
    for (int t = 0; t < c->tokens; t++) {
        int32_t rows[MAX_PICKS], gain[MAX_PICKS], gates = 1;
        int live = 0;
        for (int p = t * c->top; p < (t + 1) * c->top; p++) {
            int row = find_row(c, p);
            if (row == DROPPED)
                continue;
            gates += c->picks[p].gate;
            gain[live] = c->picks[p].gate * c->mid_step[row];
            rows[live++] = row;
        }
        for (int j = 0; j < c->dim; j++) {
            int64_t sum = 0;
            for (int k = 0; k < live; k++)
                sum += (int64_t)gain[k] * c->narrow[rows[k] * c->dim + j];
            int64_t value = c->input[t * c->dim + j] + div_round(sum, gates * 64);
            c->result[t * c->dim + j] = (int16_t)clamp(value, INT16_MIN, INT16_MAX);
        }
    }
    return c->result;
}

/* Writes the balance loss (256 when even), the picks lost, the picks moved, the padding rows,
 * and then the load of each expert. */
void moe_report(const Moe *c, int32_t *out) {
    int64_t loss = 0;
    int32_t served = 0, moved = 0;
    for (int e = 0; e < c->nexperts; e++) {
        const Expert *ex = &c->experts[e];
        loss += ex->mass * ex->demand / c->tokens;
        served += ex->taken;
        moved += ex->adopted;
        out[4 + e] = ex->taken;
    }
    out[0] = (int32_t)div_round(loss * c->nexperts, c->npicks * (ONE / 256));
    out[1] = c->npicks - served;
    out[2] = moved;
    out[3] = c->nrows - served;
}
