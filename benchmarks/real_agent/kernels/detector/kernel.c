/* Integer-only object detector for single-channel frames. Stages run in file order. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIDE = 500, MAX_RADIUS = 4, MAX_TRACKS = 48, SECTORS = 4, MAX_MISSES = 2 };

struct tap { uint16_t first, second, frac; };
struct rect { int16_t x0, y0, x1, y1; }; /* x1 and y1 are exclusive */

struct blob {
    struct rect r;
    uint32_t pixels, mass;
    uint32_t sector[SECTORS];
};

struct box {
    struct rect r;
    int32_t area;
    int64_t merit;
    uint16_t blob;
    uint8_t contrast, heading;
};

struct track {
    struct rect r;
    uint16_t id, age;
    uint8_t misses, heading;
};

struct detector {
    int src_w, src_h, w, h, cell, grid_w, grid_h;
    int n_blobs, n_boxes, n_kept, n_tracks;
    uint16_t top_level, next_id;
    uint16_t *src, *scaled, *mag, *grid, *label, *group;
    uint8_t *tone, *grey, *smooth, *dir, *mask;
    uint32_t *hist, *integral;
    struct tap *taps;
    struct blob *blobs;
    struct box *boxes;
    uint16_t *order, *kept;
    struct track tracks[MAX_TRACKS];
};

static int imin(int a, int b) { return a < b ? a : b; }
static int imax(int a, int b) { return a > b ? a : b; }
static int clamp(int v, int lo, int hi) { return imin(imax(v, lo), hi); }
static int rect_area(struct rect r) { return (r.x1 - r.x0) * (r.y1 - r.y0); }
static int nodes_along(int len, int cell) { return (len + cell - 1) / cell + 1; }

void det_destroy(struct detector *d) {
    if (!d) return;
    void *owned[] = {d->src, d->scaled, d->mag, d->grid, d->label, d->group, d->tone, d->grey,
                     d->smooth, d->dir, d->mask, d->hist, d->integral, d->taps, d->blobs,
                     d->boxes, d->order, d->kept};
    for (size_t i = 0; i < sizeof owned / sizeof owned[0]; i++) free(owned[i]);
    free(d);
}

struct detector *det_create(int src_w, int src_h, int depth, int w, int h, int cell) {
    if (src_w < 2 || src_h < 2 || src_w > 8192 || src_h > 8192) return NULL;
    if (w < 4 || h < 4 || w > MAX_SIDE || h > MAX_SIDE) return NULL;
    if (depth < 1 || depth > 16 || cell < 2 || cell > 64) return NULL;
    struct detector *d = calloc(1, sizeof *d);
    if (!d) return NULL;
    *d = (struct detector){.src_w = src_w, .src_h = src_h, .w = w, .h = h, .cell = cell};
    d->top_level = (uint16_t)((1u << depth) - 1);
    d->grid_w = nodes_along(w, cell);
    d->grid_h = nodes_along(h, cell);
    size_t n = (size_t)w * h;
    size_t seeds = (size_t)((w + 1) / 2) * ((h + 1) / 2);
    d->src = malloc((size_t)src_w * src_h * sizeof *d->src);
    d->taps = malloc(2 * (size_t)w * sizeof *d->taps);
    d->scaled = malloc(n * sizeof *d->scaled);
    d->hist = malloc(sizeof *d->hist << depth);
    d->tone = malloc(d->top_level + 1u);
    d->grey = malloc(n);
    d->smooth = malloc(n);
    d->mag = calloc(n, sizeof *d->mag);
    d->dir = calloc(n, 1);
    d->grid = malloc((size_t)d->grid_w * d->grid_h * sizeof *d->grid);
    d->mask = malloc(n);
    d->label = calloc((size_t)(w + 2) * (h + 1), sizeof *d->label);
    d->group = malloc((seeds + 1) * sizeof *d->group);
    d->blobs = malloc(seeds * sizeof *d->blobs);
    d->boxes = malloc(2 * seeds * sizeof *d->boxes);
    d->integral = calloc(n + w + h + 1, sizeof *d->integral);
    d->order = malloc(seeds * 2 * sizeof *d->order);
    d->kept = malloc(MAX_TRACKS * sizeof *d->kept);
    if (d->src && d->taps && d->scaled && d->hist && d->tone && d->grey && d->smooth && d->mag &&
        d->dir && d->grid && d->mask && d->label && d->group && d->blobs && d->boxes &&
        d->integral && d->order && d->kept)
        return d;
    det_destroy(d);
    return NULL;
}

/* Copies a frame in, taking off the sensor's black level. The stride is in samples. */
void det_load(struct detector *d, const uint16_t *frame, int stride, int black) {
    for (int x = 0; x < d->src_w; x++)
        for (int y = 0; y < d->src_h; y++) {
            int v = frame[(size_t)y * stride + x] - black;
            d->src[(size_t)y * d->src_w + x] = (uint16_t)clamp(v, 0, d->top_level);
        }
}

static void fill_taps(struct tap *t, int to, int from) {
    for (int i = 0; i < to; i++) {
        int pos = (int)((int64_t)(2 * i + 1) * from * 128 / to) - 128;
        pos = clamp(pos, 0, (from - 1) * 256);
        t[i].first = (uint16_t)(pos >> 8);
        t[i].second = (uint16_t)(t[i].first + 1);
        t[i].frac = pos & 255;
    }
}

/* Bilinear, with pixel centres aligned. */
void det_resize(struct detector *d) {
    struct tap *across = d->taps, *down = d->taps + d->w;
    fill_taps(across, d->w, d->src_w);
    fill_taps(down, d->h, d->src_h);
    uint16_t *out = d->scaled;
    for (int y = 0; y < d->h; y++) {
        const uint16_t *a = d->src + (size_t)down[y].first * d->src_w;
        const uint16_t *b = d->src + (size_t)down[y].second * d->src_w;
        for (int x = 0; x < d->w; x++) {
            struct tap t = across[x];
            int32_t upper = a[t.first] * (256 - t.frac) + a[t.second] * t.frac;
            int32_t lower = b[t.first] * (256 - t.frac) + b[t.second] * t.frac;
            *out++ = (uint16_t)((upper * (256 - down[y].frac) + lower * down[y].frac) >> 16);
        }
    }
}

static uint32_t population(const uint32_t *hist, int from, int to) {
    uint32_t sum = 0;
    while (from < to) sum += hist[from++];
    return sum;
}

/* Half linear stretch and half equalisation: the latter alone brings up too much noise. */
void det_equalize(struct detector *d) {
    int n = d->w * d->h, lo = d->top_level, hi = 0;
    memset(d->hist, 0, (d->top_level + 1u) * sizeof *d->hist);
    for (int i = 0; i < n; i++) {
        d->hist[d->scaled[i]]++;
        lo = imin(lo, d->scaled[i]);
        hi = imax(hi, d->scaled[i]);
    }
    for (int v = lo; v <= hi; v++) {
        uint32_t flat = (population(d->hist, lo, v) + d->hist[v] / 2) * 255 / n;
        uint32_t linear = (v - lo) * 255 / (hi - lo);
        d->tone[v] = (uint8_t)((flat + linear + 1) / 2);
    }
    for (int i = 0; i < n; i++) d->grey[i] = d->tone[d->scaled[i]];
}

static int grey_at(const struct detector *d, int x, int y) {
    return d->grey[clamp(y, 0, d->h - 1) * d->w + clamp(x, 0, d->w - 1)];
}

/* Binomial blur; the border is replicated. */
void det_blur(struct detector *d, int radius) {
    uint8_t weight[2 * MAX_RADIUS + 1] = {1};
    radius = clamp(radius, 1, MAX_RADIUS);
    for (int row = 1; row <= 2 * radius; row++)
        for (int k = row; k > 0; k--) weight[k] += weight[k - 1];
    int shift = 4 * radius;
    for (int y = 0; y < d->h; y++)
        for (int x = 0; x < d->w; x++) {
            int32_t acc = 1 << (shift - 1);
            for (int j = -radius; j <= radius; j++)
                for (int i = -radius; i <= radius; i++)
                    acc += weight[j + radius] * weight[i + radius] * grey_at(d, x + i, y + j);
            d->smooth[y * d->w + x] = (uint8_t)(acc >> shift);
        }
}

static uint16_t length_of(int gx, int gy) {
    int square = gx * gx + gy * gy, root = imax(abs(gx), abs(gy));
    while ((root + 1) * (root + 1) <= square) root++;
    return (uint16_t)root;
}

static uint8_t sector_of(int gx, int gy) {
    int ax = abs(gx), ay = abs(gy);
    if (ay * 128 <= ax * 53) return 0;
    if (ax * 128 <= ay * 53) return 2;
    return (gx < 0) == (gy < 0) ? 1 : 3;
}

/* Sobel. The outermost pixels keep a magnitude of zero. */
void det_gradients(struct detector *d) {
    int w = d->w;
    for (int y = 1; y + 1 < d->h; y++)
        for (int x = 1; x < w - 1; x++) {
            const uint8_t *p = d->smooth + y * w + x;
            int16_t gx = p[1 - w] + 2 * p[1] + p[w + 1] - p[-w - 1] - 2 * p[-1] - p[w - 1];
            int16_t gy = p[w - 1] + 2 * p[w] + p[w + 1] - p[-w - 1] - 2 * p[-w] - p[1 - w];
            d->mag[y * w + x] = length_of(gx, gy);
            d->dir[y * w + x] = sector_of(gx, gy);
        }
}

static struct rect grown(const struct detector *d, struct rect r, int by) {
    return (struct rect){imax(r.x0 - by, 0), imax(r.y0 - by, 0), imin(r.x1 + by, d->w),
                         imin(r.y1 + by, d->h)};
}

static uint16_t mean_magnitude(const struct detector *d, struct rect r) {
    uint32_t sum = 0;
    for (int x = r.x0; x < r.x1; x++)
        for (int y = r.y0; y < r.y1; y++) sum += d->mag[y * d->w + x];
    return (uint16_t)(sum / imax(rect_area(r), 1));
}

/* Adaptive threshold: a pixel is held against a blend of the mean magnitudes around the four
 * corners of its own cell. The gain is in sixteenths. */
void det_threshold(struct detector *d, uint8_t gain, uint8_t least) {
    int c = d->cell;
    for (int j = 0; j < d->grid_h; j++)
        for (int i = 0; i < d->grid_w; i++) {
            struct rect at = {i * c, j * c, i * c, j * c};
            d->grid[j * d->grid_w + i] = mean_magnitude(d, grown(d, at, c));
        }
    for (int y = 0; y < d->h; y++) {
        const uint16_t *above = d->grid + y / c * d->grid_w, *below = above + d->grid_w;
        int fy = y % c;
        for (int x = 0; x < d->w; x++) {
            int i = x / c, fx = x % c;
            int left = above[i] * (c - fy) + below[i] * fy;
            int right = above[i + 1] * (c - fy) + below[i + 1] * fy;
            int local = (left * (c - fx) + right * fx) / (c * c);
            d->mask[y * d->w + x] = d->mag[y * d->w + x] > least + local * gain / 16;
        }
    }
}

/* The label plane has a blank row on top and a blank column on either side. */
static uint16_t *label_row(const struct detector *d, int y) {
    return d->label + (y + 1) * (d->w + 2) + 1;
}

static void unite(uint16_t *group, int used, uint16_t a, uint16_t b) {
    uint16_t keep = imin(group[a], group[b]), drop = imax(group[a], group[b]);
    if (keep == drop) return;
    for (int i = 1; i <= used; i++)
        if (group[i] == drop) group[i] = keep;
}

/* Eight-connected components, numbered from 1 in order of first appearance. */
void det_label(struct detector *d) {
    int used = 0;
    d->group[0] = 0;
    for (int y = 0; y < d->h; y++) {
        uint16_t *row = label_row(d, y);
        const uint16_t *up = label_row(d, y - 1);
        for (int x = 0; x < d->w; x++) {
            uint16_t mine = 0;
            if (d->mask[y * d->w + x]) {
                uint16_t near[4] = {row[x - 1], up[x - 1], up[x], up[x + 1]};
                for (int k = 0; k < 4; k++) {
                    if (!near[k] || near[k] == mine) continue;
                    if (mine) unite(d->group, used, mine, near[k]);
                    else mine = near[k];
                }
                if (!mine) {
                    mine = (uint16_t)++used;
                    d->group[mine] = mine;
                }
            }
            row[x] = mine;
        }
    }
    d->n_blobs = 0;
    for (int i = 1; i <= used; i++)
        d->group[i] = d->group[i] == i ? (uint16_t)++d->n_blobs : d->group[d->group[i]];
    for (int y = 0; y < d->h; y++) {
        uint16_t *row = label_row(d, y);
        for (int x = 0; x < d->w; x++) row[x] = d->group[row[x]];
    }
}

static struct blob measure(const struct detector *d, uint16_t id) {
    struct blob b = {.r = {d->w, d->h, 0, 0}};
    for (int y = 0; y < d->h; y++) {
        const uint16_t *row = label_row(d, y);
        for (int x = 0; x < d->w; x++) {
            if (row[x] != id) continue;
            int at = y * d->w + x;
            b.r.x0 = imin(b.r.x0, x);
            b.r.y0 = imin(b.r.y0, y);
            b.r.x1 = imax(b.r.x1, x + 1);
            b.r.y1 = y + 1;
            b.pixels++;
            b.mass += d->mag[at];
            b.sector[d->dir[at]] += d->mag[at];
        }
    }
    return b;
}

/* Every blob that is large enough proposes a tight box and a loose one. */
void det_boxes(struct detector *d, unsigned min_pixels, uint8_t slack) {
    d->n_boxes = 0;
    for (int i = 0; i < d->n_blobs; i++) {
        d->blobs[i] = measure(d, (uint16_t)(i + 1));
        if (d->blobs[i].pixels < min_pixels || d->n_boxes + 2 > UINT16_MAX) continue;
        for (int loose = 0; loose < 2; loose++) {
            struct rect r = grown(d, d->blobs[i].r, loose * slack);
            d->boxes[d->n_boxes++] = (struct box){.r = r, .area = rect_area(r), .blob = i};
        }
    }
}

static uint32_t brightness(const struct detector *d, struct rect r) {
    const uint32_t *top = d->integral + r.y0 * (d->w + 1);
    const uint32_t *bottom = d->integral + r.y1 * (d->w + 1);
    return bottom[r.x1] - bottom[r.x0] - top[r.x1] + top[r.x0];
}

/* A box earns merit from its edges and from standing out against the ring around it. */
void det_score(struct detector *d, uint8_t ring) {
    int pitch = d->w + 1;
    for (int y = 0; y < d->h; y++) {
        uint32_t run = 0, *out = d->integral + (y + 1) * pitch + 1;
        for (int x = 0; x < d->w; x++) {
            run += d->smooth[y * d->w + x];
            out[x] = out[x - pitch] + run;
        }
    }
    for (int i = 0; i < d->n_boxes; i++) {
        struct box *b = &d->boxes[i];
        const struct blob *bl = &d->blobs[b->blob];
        struct rect outer = grown(d, b->r, ring);
        uint32_t inside = brightness(d, b->r);
        int rim = rect_area(outer) - b->area;
        int fore = inside / b->area;
        int back = rim ? (int)((brightness(d, outer) - inside) / rim) : fore;
        b->contrast = (uint8_t)abs(fore - back);
        b->heading = 0;
        for (uint8_t s = 1; s < SECTORS; s++)
            if (bl->sector[s] > bl->sector[b->heading]) b->heading = s;
        b->merit = bl->mass;
        b->merit *= b->contrast + 16;
    }
}

/* Intersection over union, in 256ths. */
static int overlap(struct rect a, struct rect b) {
    int w = imin(a.x1, b.x1) - imax(a.x0, b.x0), h = imin(a.y1, b.y1) - imax(a.y0, b.y0);
    if (w <= 0 || h <= 0) return 0;
    return w * h * 256 / (rect_area(a) + rect_area(b) - w * h);
}

/* Merit per unit of area decides; ties go to the earlier blob. */
static int outranks(const struct box *a, const struct box *b) {
    int64_t mine = a->merit * b->area, theirs = b->merit * a->area;
    return mine != theirs ? mine > theirs : a->blob < b->blob;
}

/* Greedy non-maximum suppression. */
void det_suppress(struct detector *d, int max_overlap) {
    for (int i = 0; i < d->n_boxes; i++) {
        int j = i;
        for (; j > 0 && outranks(&d->boxes[i], &d->boxes[d->order[j - 1]]); j--)
            d->order[j] = d->order[j - 1];
        d->order[j] = (uint16_t)i;
    }
    d->n_kept = 0;
    for (int i = 0; i < d->n_boxes; i++) {
        const struct box *b = &d->boxes[d->order[i]];
        int beaten = 0;
        for (int k = 0; k < d->n_kept; k++) {
            const struct box *winner = &d->boxes[d->kept[k]];
            beaten |= winner->blob == b->blob || overlap(winner->r, b->r) > max_overlap;
        }
        if (!beaten) d->kept[d->n_kept++] = d->order[i];
    }
}

/* Carries identities from frame to frame. The best boxes choose first. */
void det_track(struct detector *d, int min_overlap) {
    uint32_t taken = 0;
    for (int k = 0; k < d->n_kept; k++) {
        const struct box *b = &d->boxes[d->kept[k]];
        int slot = -1, best = min_overlap;
        for (int i = 0; i < d->n_tracks; i++) {
            int fit = overlap(d->tracks[i].r, b->r);
            if (d->tracks[i].heading != b->heading) fit -= fit / 4;
            if (fit > best && !(taken >> i & 1)) {
                best = fit;
                slot = i;
            }
        }
        if (slot < 0) {
            if (d->n_tracks == MAX_TRACKS) continue;
            slot = d->n_tracks++;
            d->tracks[slot] = (struct track){.id = d->next_id++};
        }
        struct track *t = &d->tracks[slot];
        t->r = b->r;
        t->heading = b->heading;
        t->misses = 0;
        t->age += t->age < UINT16_MAX;
        taken |= 1u << slot;
    }
    int alive = 0;
    for (int i = 0; i < d->n_tracks; i++)
        if (taken >> i & 1 || ++d->tracks[i].misses <= MAX_MISSES)
            d->tracks[alive++] = d->tracks[i];
    d->n_tracks = alive;
}

static uint32_t mix(uint32_t hash, uint32_t value) { return (hash ^ value) * 16777619u; }

static uint32_t mix_rect(uint32_t hash, struct rect r) {
    return mix(mix(hash, r.x0 << 9 | r.y0), r.x1 << 9 | r.y1);
}

/* Writes up to `room` figures for the frame log and returns how many it wrote. */
int det_report(const struct detector *d, uint32_t *out, int room) {
    uint32_t fig[12] = {d->n_blobs, d->n_boxes, d->n_kept, d->n_tracks};
    for (int y = 0, at = 0; y < d->h; y++) {
        const uint16_t *row = label_row(d, y);
        for (int x = 0; x < d->w; x++, at++) {
            fig[4] = mix(fig[4], d->scaled[at]);
            fig[5] = mix(fig[5], d->grey[at] << 8 | d->smooth[at]);
            fig[6] = mix(fig[6], d->mag[at] * SECTORS + d->dir[at]);
            fig[7] += d->mask[at];
            fig[8] = mix(fig[8], row[x]);
        }
    }
    for (int i = 0; i < d->n_boxes; i++) {
        const struct box *b = &d->boxes[d->order[i]];
        fig[9] = mix(mix_rect(fig[9], b->r), (uint32_t)b->merit);
    }
    for (int k = 0; k < d->n_kept; k++) fig[10] = mix(fig[10], d->kept[k] + 1u);
    for (int i = 0; i < d->n_tracks; i++) {
        const struct track *t = &d->tracks[i];
        fig[11] = mix(mix(mix_rect(fig[11], t->r), t->id), t->age * SECTORS + t->heading);
    }
    int n = clamp(room, 0, sizeof fig / sizeof fig[0]);
    memcpy(out, fig, n * sizeof *out);
    return n;
}
