/* Middle end of a tensor graph compiler: from a serialized graph to launches over one arena. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANK = 4, MAX_ARGS = 3, RECORD_WORDS = 4 + MAX_ARGS + MAX_RANK, MAX_NODES = 30000 };
enum { MAX_ELEMS = 1 << 28, MAX_FUSED = 12, ALIGN = 256, STEM_LEN = 40, SYMBOL_LEN = 48 };
enum { INPUT, WEIGHT, ADD, MUL, MAXIMUM, RELU, EXP, TANH, CAST, MATMUL, REDUCE, TRANSPOSE,
       RESHAPE, CONCAT, NUM_OPS };
enum { F32, F16, I8, NUM_DTYPES };

static const struct { const char *name; uint8_t arity, cost; } OPS[NUM_OPS] = {
    {"input", 0, 0}, {"weight", 0, 0}, {"add", 2, 1}, {"mul", 2, 1}, {"max", 2, 1},
    {"relu", 1, 1}, {"exp", 1, 4}, {"tanh", 1, 6}, {"cast", 1, 1}, {"matmul", 2, 2},
    {"reduce", 1, 1}, {"transpose", 1, 0}, {"reshape", 1, 0}, {"concat", 3, 0}};
static const int DTYPE_BITS[NUM_DTYPES] = {32, 16, 8};

typedef struct {
    int32_t dim[MAX_RANK];
    int64_t numel;
    uint8_t rank, dtype;
} Shape;
typedef struct {
    int32_t attr[MAX_RANK];
    int16_t arg[MAX_ARGS], root, buffer;
    uint16_t shape, depth;
    uint8_t op, dtype, nattr, is_output, dead;
} Node;
typedef struct { int64_t size, offset; uint16_t first, last; } Buffer;
typedef struct {
    int64_t flops, traffic;
    int16_t node[MAX_FUSED]; /* root first */
    uint8_t count;
    char symbol[SYMBOL_LEN];
} Kernel;
typedef struct Planner {
    Node *nodes;
    Shape *shapes;
    Kernel *kernels;
    Buffer *bufs;
    int16_t *order, *users;
    int32_t *user_at;
    int nnodes, norder, nshapes, shape_cap, nkernels, nbufs, buf_cap;
    int64_t arena, peak;
} Planner;

static void *checked(void *mem) {
    if (!mem) abort();
    return mem;
}
static void *zalloc(size_t n, size_t size) { return checked(calloc(n ? n : 1, size)); }
static void *reserve(void *mem, int *cap, int need, size_t size) {
    if (need <= *cap) return mem;
    *cap = need + need / 2 + 8;
    return checked(realloc(mem, (size_t)*cap * size));
}
static uint32_t mix(uint32_t h, int64_t v) {
    h = (h ^ (uint32_t)v ^ (uint32_t)((uint64_t)v >> 32)) * 2654435761u;
    return h ^ h >> 15;
}
static uint32_t hash_text(const char *s) {
    uint32_t h = 2166136261u;
    while (*s) h = (h ^ (uint8_t)*s++) * 16777619u;
    return h;
}
static int arity(const Node *n) { return OPS[n->op].arity; }
static int is_pointwise(const Node *n) { return n->op >= ADD && n->op <= CAST; }
static const Shape *shape_of(const Planner *p, int v) { return &p->shapes[p->nodes[v].shape]; }

Planner *planner_create(void) { return zalloc(1, sizeof(Planner)); }

void planner_destroy(Planner *p) {
    void *owned[] = {p->nodes, p->shapes, p->kernels, p->bufs, p->order, p->users, p->user_at};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) free(owned[i]);
    free(p);
}

/* Stages run once each, in file order, and return a digest, or -1 for a malformed graph.
 * A record is: op, dtype, output flag, attribute count, arguments, attributes. */
int64_t planner_load(Planner *p, const int32_t *words, int count) {
    if (count < 1 || count > MAX_NODES) return -1;
    p->nodes = zalloc(count, sizeof *p->nodes);
    p->nnodes = count;
    uint32_t h = 0;
    for (int v = 0; v < count; v++, words += RECORD_WORDS) {
        Node *n = &p->nodes[v];
        if ((uint32_t)words[0] >= NUM_OPS || (uint32_t)words[1] >= NUM_DTYPES) return -1;
        if ((uint32_t)words[3] > MAX_RANK) return -1;
        *n = (Node){.op = words[0], .dtype = words[1], .is_output = words[2] != 0,
                    .nattr = words[3], .root = -1, .buffer = -1};
        for (int a = 0; a < arity(n); a++) {
            if (words[4 + a] < 0 || words[4 + a] >= count) return -1;
            n->arg[a] = (int16_t)words[4 + a];
        }
        memcpy(n->attr, words + 4 + MAX_ARGS, n->nattr * sizeof *n->attr);
        h = mix(h, n->op * 8 + n->nattr);
    }
    return h;
}

/* The users of v are users[user_at[v] .. user_at[v + 1]), one entry per edge. */
static void index_users(Planner *p) {
    free(p->user_at);
    free(p->users);
    int32_t *at = p->user_at = zalloc(p->nnodes + 2, sizeof *at);
    for (int v = 0; v < p->nnodes; v++)
        for (int a = 0; !p->nodes[v].dead && a < arity(&p->nodes[v]); a++)
            at[p->nodes[v].arg[a] + 2]++;
    for (int v = 2; v <= p->nnodes + 1; v++) at[v] += at[v - 1];
    p->users = zalloc(at[p->nnodes + 1], sizeof *p->users);
    for (int v = 0; v < p->nnodes; v++)
        for (int a = 0; !p->nodes[v].dead && a < arity(&p->nodes[v]); a++)
            p->users[at[p->nodes[v].arg[a] + 1]++] = (int16_t)v;
}

/* Deepest ready node first, which tends to keep lifetimes short. */
int64_t planner_order(Planner *p) {
    index_users(p);
    uint8_t *waiting = zalloc(p->nnodes, 1);
    int16_t ready[32];
    int nready = 0, next_source = 0;
    uint32_t h = 0;
    p->order = zalloc(p->nnodes, sizeof *p->order);
    for (int v = 0; v < p->nnodes; v++) waiting[v] = (uint8_t)arity(&p->nodes[v]);
    for (;;) {
        if (!nready) {
            while (next_source < p->nnodes && arity(&p->nodes[next_source])) next_source++;
            if (next_source == p->nnodes) break;
            ready[nready++] = (int16_t)next_source++;
        }
        int best = 0;
        for (int i = 1; i < nready; i++)
            if (p->nodes[ready[i]].depth > p->nodes[ready[best]].depth) best = i;
        int v = ready[best];
        memmove(ready + best, ready + best + 1, (size_t)(--nready - best) * sizeof *ready);
        p->order[p->norder++] = (int16_t)v;
        h = mix(h, v);
        for (int32_t e = p->user_at[v]; e < p->user_at[v + 1]; e++) {
            Node *u = &p->nodes[p->users[e]];
            if (u->depth <= p->nodes[v].depth) u->depth = p->nodes[v].depth + 1;
            if (--waiting[p->users[e]] == 0) ready[nready++] = p->users[e];
        }
    }
    free(waiting);
    return p->norder == p->nnodes ? (int64_t)h : -1;
}

static int intern_shape(Planner *p, Shape s) {
    int32_t elems = 1;
    for (int d = 0; d < s.rank; d++)
        if (s.dim[d] < 1 || (elems *= s.dim[d]) > MAX_ELEMS) return -1;
    s.numel = elems;
    for (int i = 0; i < p->nshapes; i++) {
        const Shape *t = &p->shapes[i];
        if (t->rank == s.rank && t->dtype == s.dtype &&
            !memcmp(t->dim, s.dim, s.rank * sizeof *s.dim))
            return i;
    }
    p->shapes = reserve(p->shapes, &p->shape_cap, p->nshapes + 1, sizeof s);
    p->shapes[p->nshapes] = s;
    return p->nshapes++;
}

static int infer_node(Planner *p, const Node *n) {
    Shape s = {.dtype = n->dtype};
    if (arity(n)) s = *shape_of(p, n->arg[0]);
    int axis = n->attr[0] < 0 ? n->attr[0] + s.rank : n->attr[0];
    switch (n->op) {
    case INPUT: case WEIGHT: case RESHAPE:
        s.rank = n->nattr;
        memcpy(s.dim, n->attr, sizeof s.dim);
        break;
    case ADD: case MUL: case MAXIMUM: {
        Shape b = *shape_of(p, n->arg[1]);
        if (b.rank > s.rank) {
            b = s;
            s = *shape_of(p, n->arg[1]);
        }
        for (int d = s.rank - b.rank, e = 0; d < s.rank; d++, e++) {
            if (s.dim[d] == 1) s.dim[d] = b.dim[e];
            else if (b.dim[e] != 1 && b.dim[e] != s.dim[d]) return -1;
        }
        if (b.dtype != s.dtype) return -1;
        break;
    }
    case CAST:
        s.dtype = n->dtype;
        break;
    case MATMUL: {
        const Shape *w = shape_of(p, n->arg[1]);
        if (s.rank < 2 || w->rank != 2 || w->dim[0] != s.dim[s.rank - 1]) return -1;
        s.dim[s.rank - 1] = w->dim[1];
        break;
    }
    case REDUCE:
        if (axis < 0 || axis >= s.rank) return -1;
        s.dim[axis] = 1;
        break;
    case TRANSPOSE: { /* swaps axis with the one after it */
        if (axis < 0 || axis >= s.rank - 1) return -1;
        int32_t t = s.dim[axis];
        s.dim[axis] = s.dim[axis + 1];
        s.dim[axis + 1] = t;
        break;
    }
    case CONCAT:
        if (axis < 0 || axis >= s.rank) return -1;
        for (int a = 1; a < arity(n); a++) {
            const Shape *b = shape_of(p, n->arg[a]);
            if (b->rank != s.rank || b->dtype != s.dtype) return -1;
            for (int d = 0; d < s.rank; d++)
                if (d != axis && b->dim[d] != s.dim[d]) return -1;
            s.dim[axis] += b->dim[axis];
        }
        break;
    }
    return intern_shape(p, s);
}

int64_t planner_infer(Planner *p) {
    uint32_t h = 0;
    for (int i = 0; i < p->norder; i++) {
        Node *n = &p->nodes[p->order[i]];
        int id = infer_node(p, n);
        if (id < 0) return -1;
        if (n->op == RESHAPE && p->shapes[id].numel != shape_of(p, n->arg[0])->numel) return -1;
        n->shape = (uint16_t)id;
        h = mix(mix(h, id), p->shapes[id].numel);
    }
    return h;
}

static int same_value(const Node *a, const Node *b) {
    if (a->op != b->op || a->shape != b->shape || memcmp(a->attr, b->attr, sizeof a->attr))
        return 0;
    if (!memcmp(a->arg, b->arg, arity(a) * sizeof *a->arg)) return 1;
    return a->op >= ADD && a->op <= MAXIMUM && a->arg[0] == b->arg[1] && a->arg[1] == b->arg[0];
}

/* Equal values have equal depth, so only the survivors at that depth are candidates. */
int64_t planner_cse(Planner *p) {
    int16_t *alias = zalloc(p->nnodes, sizeof *alias);
    int levels = p->nodes[p->order[p->norder - 1]].depth + 1;
    uint16_t *head = zalloc(levels, sizeof *head), *next = zalloc(p->nnodes, sizeof *next);
    uint32_t h = 0;
    for (int i = 0; i < p->norder; i++) {
        int v = p->order[i];
        Node *n = &p->nodes[v];
        alias[v] = (int16_t)v;
        if (!arity(n)) continue;
        for (int a = 0; a < arity(n); a++) n->arg[a] = alias[n->arg[a]];
        int c = head[n->depth];
        while (c && !same_value(&p->nodes[c - 1], n)) c = next[c - 1];
        if (c && !n->is_output) {
            alias[v] = (int16_t)(c - 1);
            h = mix(mix(h, v), c);
        } else {
            next[v] = head[n->depth];
            head[n->depth] = (uint16_t)(v + 1);
        }
    }
    free(alias);
    free(head);
    free(next);
    return h;
}

int64_t planner_prune(Planner *p) {
    for (int v = 0; v < p->nnodes; v++) p->nodes[v].dead = !p->nodes[v].is_output;
    for (int i = p->norder - 1; i >= 0; i--) {
        const Node *n = &p->nodes[p->order[i]];
        for (int a = 0; !n->dead && a < arity(n); a++) p->nodes[n->arg[a]].dead = 0;
    }
    uint32_t h = 0;
    for (int i = p->norder - 1; i >= 0; i--) {
        if (!p->nodes[p->order[i]].dead) continue;
        h = mix(h, p->order[i]);
        memmove(p->order + i, p->order + i + 1, (size_t)(--p->norder - i) * sizeof *p->order);
    }
    index_users(p);
    return h;
}

/* A pointwise node is absorbed when all its users sit in one kernel that can take it. */
static Kernel *find_host(Planner *p, int v) {
    if (!is_pointwise(&p->nodes[v]) || p->nodes[v].is_output) return NULL;
    int root = p->nodes[p->users[p->user_at[v]]].root;
    for (int32_t e = p->user_at[v] + 1; e < p->user_at[v + 1]; e++)
        if (p->nodes[p->users[e]].root != root) return NULL;
    if (!is_pointwise(&p->nodes[root]) && p->nodes[root].op != REDUCE) return NULL;
    for (Kernel *k = p->kernels; k < p->kernels + p->nkernels; k++)
        if (k->node[0] == root) return k;
    return NULL;
}

int64_t planner_fuse(Planner *p) {
    uint32_t h = 0;
    p->kernels = zalloc(p->norder, sizeof *p->kernels);
    for (int i = p->norder - 1; i >= 0; i--) {
        int v = p->order[i];
        if (!arity(&p->nodes[v])) continue;
        Kernel *k = find_host(p, v);
        if (!k) k = &p->kernels[p->nkernels++];
        k->node[k->count++] = (int16_t)v;
        p->nodes[v].root = k->node[0];
        h = mix(h, k->node[0]);
    }
    for (int lo = 0, hi = p->nkernels - 1; lo < hi; lo++, hi--) {
        Kernel t = p->kernels[lo];
        p->kernels[lo] = p->kernels[hi];
        p->kernels[hi] = t;
    }
    return h;
}

static int64_t padded_bytes(const Shape *s) {
    int bits = DTYPE_BITS[s->dtype];
    for (int d = 0; d < s->rank; d++) bits *= s->dim[d];
    return ((int64_t)bits / 8 + ALIGN - 1) / ALIGN * ALIGN;
}

/* Records that value v is needed at this step. */
static int touch(Planner *p, int v, int step) {
    Node *n = &p->nodes[v];
    if (n->buffer < 0) {
        p->bufs = reserve(p->bufs, &p->buf_cap, p->nbufs + 1, sizeof *p->bufs);
        p->bufs[p->nbufs] = (Buffer){.size = padded_bytes(shape_of(p, v)),
                                     .first = n->op == INPUT ? 0 : step};
        n->buffer = (int16_t)p->nbufs++;
    }
    p->bufs[n->buffer].last = (uint16_t)(n->is_output ? p->nkernels - 1 : step);
    return n->buffer;
}

/* Weights live outside the arena, and values inside a kernel stay in registers. */
int64_t planner_liveness(Planner *p) {
    uint32_t h = 0;
    for (int step = 0; step < p->nkernels; step++) {
        Kernel *k = &p->kernels[step];
        for (int m = 0; m < k->count; m++) {
            const Node *n = &p->nodes[k->node[m]];
            for (int a = 0; a < arity(n); a++) {
                const Node *src = &p->nodes[n->arg[a]];
                if (src->root == n->root) continue;
                k->traffic += padded_bytes(&p->shapes[src->shape]);
                if (src->op != WEIGHT) touch(p, n->arg[a], step);
            }
        }
        int result = touch(p, k->node[0], step);
        k->traffic += p->bufs[result].size;
    }
    for (int b = 0; b < p->nbufs; b++) h = mix(mix(h, p->bufs[b].first), p->bufs[b].last);
    return h;
}

/* Greedy by size: each buffer takes the lowest gap among those whose lifetimes it overlaps. */
int64_t planner_assign(Planner *p) {
    uint16_t *by_size = zalloc(p->nbufs, sizeof *by_size);
    Buffer *clash = zalloc(p->nbufs, sizeof *clash);
    uint32_t h = 0;
    for (int b = 0; b < p->nbufs; b++) {
        int j = b;
        for (; j > 0 && p->bufs[by_size[j - 1]].size < p->bufs[b].size; j--)
            by_size[j] = by_size[j - 1];
        by_size[j] = (uint16_t)b;
    }
    for (int i = 0; i < p->nbufs; i++) {
        Buffer *b = &p->bufs[by_size[i]];
        int nclash = 0;
        for (int j = 0; j < i; j++) {
            const Buffer *o = &p->bufs[by_size[j]];
            if (o->last < b->first || b->last < o->first) continue;
            int at = nclash++;
            for (; at > 0 && clash[at - 1].offset > o->offset; at--) clash[at] = clash[at - 1];
            clash[at] = *o;
        }
        int32_t start = 0, size = b->size;
        for (int j = 0; j < nclash && clash[j].offset < start + size; j++)
            if (clash[j].offset + clash[j].size > start) start = clash[j].offset + clash[j].size;
        b->offset = start;
        if (start + size > p->arena) p->arena = start + size;
        h = mix(h, b->offset);
    }
    free(by_size);
    free(clash);
    return h;
}

/* Work per launch, and the peak of live bytes, which is a lower bound on the arena. */
int64_t planner_estimate(Planner *p) {
    uint32_t h = 0;
    for (int step = 0; step < p->nkernels; step++) {
        Kernel *k = &p->kernels[step];
        for (int m = 0; m < k->count; m++) {
            const Node *n = &p->nodes[k->node[m]];
            const Shape *in = shape_of(p, n->arg[0]), *out = &p->shapes[n->shape];
            int64_t points = n->op == REDUCE ? in->numel : out->numel;
            if (n->op == MATMUL) points = out->numel * in->dim[in->rank - 1];
            k->flops += points * OPS[n->op].cost;
        }
        int64_t live = 0;
        for (int b = 0; b < p->nbufs; b++)
            if (p->bufs[b].first <= step && step <= p->bufs[b].last) live += p->bufs[b].size;
        if (live > p->peak) p->peak = live;
        h = mix(mix(h, k->flops), k->traffic);
    }
    return mix(h, p->arena - p->peak);
}

static uint16_t *symbol_slot(const Planner *p, uint16_t *table, uint32_t mask, const char *s) {
    uint32_t at = hash_text(s) & mask;
    while (table[at] && strcmp(p->kernels[table[at] - 1].symbol, s)) at = (at + 1) & mask;
    return &table[at];
}

/* The launch list: a distinct symbol for each kernel, and where its result goes. */
int64_t planner_emit(Planner *p) {
    uint32_t slots = 16, h = 0;
    while (slots < 2u * p->nkernels) slots *= 2;
    uint16_t *table = zalloc(slots, sizeof *table), *slot;
    for (int step = 0; step < p->nkernels; step++) {
        Kernel *k = &p->kernels[step];
        char stem[STEM_LEN] = "k";
        for (int m = k->count - 1; m >= 0; m--) {
            const char *name = OPS[p->nodes[k->node[m]].op].name;
            if (strlen(stem) + strlen(name) + 2 > sizeof stem) break;
            strcat(strcat(stem, "_"), name);
        }
        uint16_t serial = 0;
        do {
            snprintf(k->symbol, sizeof k->symbol, "%s_%d", stem, serial++);
            slot = symbol_slot(p, table, slots - 1, k->symbol);
        } while (*slot);
        *slot = (uint16_t)(step + 1);
        h = mix(mix(h, hash_text(k->symbol)), p->bufs[p->nodes[k->node[0]].buffer].offset);
    }
    free(table);
    return h;
}
