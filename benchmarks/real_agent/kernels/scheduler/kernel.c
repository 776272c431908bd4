/* Continuous-batching request scheduler over a paged KV cache with prefix sharing. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 32, GRAIN = 8, MAX_TENANTS = 12, MAX_STOPS = 6, STOP_LEN = 4, GAP_BINS = 24 };
enum { NO_PAGE = 0xffff };
enum { AGE_WEIGHT = 625 }; /* score points per 10 ms in the queue */
enum { FRESH, WAITING, RUNNING, PREEMPTED, FINISHED, CLOSED };

typedef struct {
    uint32_t key, parent, tokens[PAGE];
    int64_t last_use;
    uint16_t next, refs, depth;
    uint8_t cached;
} Page;

typedef struct {
    uint32_t id, *tokens, *keys;
    uint16_t *table;
    int64_t arrival, first_token, last_token, score;
    int32_t n_prompt, n_tokens, n_computed, limit;
    uint16_t n_pages, n_keys, n_published;
    uint8_t tenant, state, retries, cancelled;
} Request;

typedef struct {
    uint32_t tokens[STOP_LEN];
    uint8_t len;
} Stop;

typedef struct Sched {
    Page *pages;
    Request *reqs;
    uint16_t *buckets, *free_list, *step_cost;
    int32_t *waiting, *running, *ttft;
    int32_t n_pages, n_free, n_idle, n_buckets, n_reqs, req_cap, n_waiting, n_running;
    int32_t max_running, budget, batch, vocab, n_stops, n_ttft;
    int32_t evictions, preemptions, rejected, dropped, stopped;
    int64_t page_bytes;
    int64_t now, saved, gap_sum;
    double gap_sq;
    uint32_t digest, gaps[GAP_BINS], served[MAX_TENANTS];
    Stop stops[MAX_STOPS];
} Sched;

static void *xcalloc(size_t n, size_t size) {
    void *p = calloc(n ? n : 1, size);
    if (!p) abort();
    return p;
}

static int pages_for(int tokens) { return (tokens + PAGE - 1) / PAGE; }

Sched *sched_create(int n_pages, int max_running, int budget, int vocab, int token_bytes) {
    if (n_pages < 2 || n_pages >= NO_PAGE || max_running < 1 || max_running > 1024) return NULL;
    if (budget < 1 || budget > 4096 || vocab < 2) return NULL;
    if (token_bytes < 1 || token_bytes > 1 << 22) return NULL;
    Sched *s = xcalloc(1, sizeof *s);
    s->n_pages = s->n_free = n_pages;
    s->max_running = max_running;
    s->budget = budget;
    s->vocab = vocab;
    s->page_bytes = token_bytes * PAGE;
    for (s->n_buckets = 16; s->n_buckets < n_pages * 2;) s->n_buckets *= 2;
    s->pages = xcalloc(n_pages, sizeof *s->pages);
    s->buckets = xcalloc(s->n_buckets, sizeof *s->buckets);
    memset(s->buckets, 0xff, s->n_buckets * sizeof *s->buckets);
    /* Step time in microseconds by padded batch size, fitted to measurements. */
    int shapes = (budget + max_running) / GRAIN + 2;
    s->step_cost = xcalloc(shapes, sizeof *s->step_cost);
    for (int i = 0; i < shapes; i++)
        s->step_cost[i] = (uint16_t)(4200 + 61 * i + 190 * sqrt(i));
    s->free_list = xcalloc(n_pages, sizeof *s->free_list);
    for (int i = 0; i < n_pages; i++) s->free_list[i] = (uint16_t)(n_pages - 1 - i);
    s->running = xcalloc(max_running, sizeof *s->running);
    return s;
}

static void drop_buffers(Request *r) {
    free(r->tokens);
    free(r->keys);
    free(r->table);
    r->tokens = r->keys = NULL;
    r->table = NULL;
}

void sched_destroy(Sched *s) {
    for (int i = 0; i < s->n_reqs; i++) drop_buffers(&s->reqs[i]);
    void *owned[] = {s->pages, s->reqs, s->buckets, s->free_list,
                     s->step_cost, s->waiting, s->running, s->ttft};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) free(owned[i]);
    free(s);
}

/* A page's key covers its own tokens and, through the parent key, all before them. */
static uint32_t page_key(uint32_t parent, const uint32_t *tokens) {
    uint32_t h = ~parent;
    for (int i = 0; i < PAGE; i++) {
        h ^= tokens[i];
        for (int k = 0; k < 32; k++) h = (h >> 1) ^ (0xeb31d82eu & -(h & 1));
    }
    return ~h;
}

static void extend_keys(Request *r) {
    for (; r->n_keys < r->n_tokens / PAGE; r->n_keys++)
        r->keys[r->n_keys + 1] = page_key(r->keys[r->n_keys], r->tokens + r->n_keys * PAGE);
}

static int lookup(const Sched *s, const Request *r, int block) {
    uint32_t key = r->keys[block + 1];
    for (int i = s->buckets[key & (s->n_buckets - 1)]; i != NO_PAGE; i = s->pages[i].next) {
        const Page *p = &s->pages[i];
        if (p->key == key && p->parent == r->keys[block] &&
            !memcmp(p->tokens, r->tokens + block * PAGE, sizeof p->tokens))
            return i;
    }
    return NO_PAGE;
}

static void publish(Sched *s, Request *r) {
    for (; r->n_published < r->n_computed / PAGE; r->n_published++) {
        int block = r->n_published;
        if (lookup(s, r, block) != NO_PAGE) continue;
        Page *p = &s->pages[r->table[block]];
        p->parent = r->keys[block];
        p->key = r->keys[block + 1];
        p->depth = (uint16_t)block;
        p->cached = 1;
        memcpy(p->tokens, r->tokens + block * PAGE, sizeof p->tokens);
        uint16_t *head = &s->buckets[p->key & (s->n_buckets - 1)];
        p->next = *head;
        *head = r->table[block];
    }
}

/* Least recently used first; on a tie the deeper page goes, so prefixes stay reachable. */
static void evict_one(Sched *s) {
    Page *best = NULL;
    int32_t oldest = 0;
    for (Page *p = s->pages; p < s->pages + s->n_pages; p++) {
        if (p->refs || !p->cached) continue;
        int32_t idle = s->now - p->last_use;
        int32_t order = idle * s->n_pages + p->depth;
        if (!best || order > oldest) best = p, oldest = order;
    }
    uint16_t victim = (uint16_t)(best - s->pages);
    uint16_t *link = &s->buckets[best->key & (s->n_buckets - 1)];
    while (*link != victim) link = &s->pages[*link].next;
    *link = best->next;
    best->cached = 0;
    s->free_list[s->n_free++] = victim;
    s->n_idle--;
    s->evictions++;
}

static int add_page(Sched *s, Request *r) {
    if (!s->n_free && !s->n_idle) return 0;
    if (!s->n_free) evict_one(s);
    uint16_t page = s->free_list[--s->n_free];
    s->pages[page].refs = 1;
    r->table[r->n_pages++] = page;
    return 1;
}

static void release_pages(Sched *s, Request *r) {
    while (r->n_pages) {
        uint16_t page = r->table[--r->n_pages];
        Page *p = &s->pages[page];
        if (--p->refs) continue;
        p->last_use = s->now;
        if (p->cached) s->n_idle++;
        else s->free_list[s->n_free++] = page;
    }
    r->n_computed = r->n_published = 0;
}

static Request *find_request(Sched *s, uint32_t id) {
    for (int i = 0; i < s->n_reqs; i++)
        if (s->reqs[i].id == id) return &s->reqs[i];
    return NULL;
}

int sched_add_stop(Sched *s, const uint32_t *tokens, int len) {
    if (s->n_stops == MAX_STOPS || len < 1) return -1;
    Stop *stop = &s->stops[s->n_stops++];
    memcpy(stop->tokens, tokens, len * sizeof *tokens);
    stop->len = (uint8_t)len;
    return 0;
}

int sched_submit(Sched *s, uint32_t id, int tenant, const uint32_t *prompt, int n, int max_new) {
    int room = s->n_pages * PAGE;
    if (tenant < 0 || tenant >= MAX_TENANTS || n < 1 || max_new < 1 || n > room - max_new ||
        find_request(s, id)) {
        s->rejected++;
        return -1;
    }
    if (s->n_reqs == s->req_cap) {
        s->req_cap += s->req_cap / 2 + 8;
        s->reqs = realloc(s->reqs, s->req_cap * sizeof *s->reqs);
        s->waiting = realloc(s->waiting, s->req_cap * sizeof *s->waiting);
        s->ttft = realloc(s->ttft, s->req_cap * sizeof *s->ttft);
        if (!s->reqs || !s->waiting || !s->ttft) abort();
    }
    Request *r = &s->reqs[s->n_reqs];
    *r = (Request){.id = id, .tenant = (uint8_t)tenant, .arrival = s->now, .state = FRESH};
    r->n_prompt = r->n_tokens = n;
    r->limit = n + max_new;
    r->tokens = xcalloc(r->limit, sizeof *r->tokens);
    r->keys = xcalloc(r->limit / PAGE + 1, sizeof *r->keys);
    r->table = xcalloc(pages_for(n + s->budget), sizeof *r->table);
    memcpy(r->tokens, prompt, n * sizeof *prompt);
    s->waiting[s->n_waiting++] = s->n_reqs++;
    return 0;
}

void sched_cancel(Sched *s, uint32_t id) {
    Request *r = find_request(s, id);
    if (r) r->cancelled = 1;
}

/* Takes in new arrivals and sheds whatever was cancelled or has queued for too long. */
void sched_intake(Sched *s, int64_t timeout) {
    Request *shed[s->max_running];
    int kept = 0, n_shed = 0;
    for (int i = 0; i < s->n_waiting; i++) {
        Request *r = &s->reqs[s->waiting[i]];
        if (r->cancelled || (!r->retries && s->now - r->arrival > timeout)) {
            r->state = CLOSED;
            shed[n_shed++] = r;
            continue;
        }
        if (r->state == FRESH) extend_keys(r);
        r->state = WAITING;
        s->waiting[kept++] = s->waiting[i];
    }
    for (int i = 0; i < n_shed; i++) drop_buffers(shed[i]);
    s->dropped += n_shed;
    s->n_waiting = kept;
}

static int tenant_pages(const Sched *s, int tenant) {
    int held = 0;
    for (int i = 0; i < s->n_running; i++) {
        const Request *r = &s->reqs[s->running[i]];
        if (r->tenant == tenant) held += r->n_pages;
    }
    return held;
}

/* Age and earlier preemptions move a request up; size and a busy tenant move it down. */
void sched_rank(Sched *s) {
    for (int i = 0; i < s->n_waiting; i++) {
        int32_t index = s->waiting[i];
        Request *r = &s->reqs[index];
        int32_t age = s->now - r->arrival;
        r->score = age * AGE_WEIGHT / 10000 + r->retries * 20000 - r->n_tokens / 4;
        r->score -= 3 * tenant_pages(s, r->tenant);
        int j = i;
        for (; j > 0 && s->reqs[s->waiting[j - 1]].score < r->score; j--)
            s->waiting[j] = s->waiting[j - 1];
        s->waiting[j] = index;
    }
}

void sched_admit(Sched *s) {
    int taken = 0;
    while (taken < s->n_waiting && s->n_running < s->max_running) {
        Request *r = &s->reqs[s->waiting[taken]];
        int hits = 0, revived = 0;
        /* The last token is always computed, since its logits are needed. */
        for (; hits < (r->n_tokens - 1) / PAGE; hits++) {
            int page = lookup(s, r, hits);
            if (page == NO_PAGE) break;
            r->table[hits] = (uint16_t)page;
            revived += !s->pages[page].refs;
        }
        int need = pages_for(r->n_tokens);
        if (need - hits > s->n_free + s->n_idle - revived) break;
        for (int i = 0; i < hits; i++)
            if (!s->pages[r->table[i]].refs++) s->n_idle--;
        r->n_pages = r->n_published = (uint16_t)hits;
        r->n_computed = hits * PAGE;
        while (r->n_pages < need) add_page(s, r);
        s->saved += hits * s->page_bytes;
        r->state = RUNNING;
        s->running[s->n_running++] = s->waiting[taken++];
    }
    s->n_waiting -= taken;
    if (taken) memmove(s->waiting, s->waiting + taken, s->n_waiting * sizeof *s->waiting);
}

void sched_prefill(Sched *s) {
    int left = s->budget;
    for (int i = 0; i < s->n_running && left > 0; i++) {
        Request *r = &s->reqs[s->running[i]];
        int chunk = r->n_tokens - 1 - r->n_computed;
        if (chunk > left) chunk = left;
        r->n_computed += chunk;
        s->batch += chunk;
        left -= chunk;
        publish(s, r);
    }
}

/* Stand-in for the model: a skewed draw that depends on the recent context. */
static uint32_t sample(const Sched *s, const Request *r) {
    uint32_t x = r->keys[r->n_keys] ^ r->id ^ (uint32_t)r->n_tokens * 0x9e3779b1u;
    x = (x ^ r->tokens[r->n_tokens - 1]) * 0x85ebca6bu;
    x = (x ^ x >> 15) * 0xc2b2ae35u;
    return (x >> 8) % (uint32_t)s->vocab >> (x >> 28);
}

static int hit_stop(const Sched *s, const Request *r) {
    for (int at = r->n_prompt; at < r->n_tokens; at++)
        for (int k = 0; k < s->n_stops; k++) {
            const Stop *stop = &s->stops[k];
            if (at + stop->len > r->n_tokens) continue;
            int m = 0;
            while (m < stop->len && r->tokens[at + m] == stop->tokens[m]) m++;
            if (m == stop->len) return 1;
        }
    return 0;
}

static void record_latency(Sched *s, Request *r) {
    if (r->n_tokens == r->n_prompt + 1) {
        r->first_token = s->now;
        int64_t wait = (r->first_token - r->arrival) / 100;
        s->ttft[s->n_ttft++] = wait > INT32_MAX ? INT32_MAX : (int32_t)wait;
    } else {
        int64_t gap = s->now - r->last_token;
        int bin = 0;
        while (bin < GAP_BINS - 1 && gap >> (bin + 1)) bin++;
        s->gaps[bin]++;
        s->gap_sum += gap;
        s->gap_sq += (double)gap * gap;
    }
    r->last_token = s->now;
}

void sched_decode(Sched *s) {
    for (int i = 0; i < s->n_running; i++) {
        Request *r = &s->reqs[s->running[i]];
        if (r->n_computed < r->n_tokens - 1) continue;
        if (r->n_tokens > r->n_pages * PAGE && !add_page(s, r)) {
            release_pages(s, r);
            r->state = PREEMPTED;
            continue;
        }
        uint32_t slot = r->table[r->n_computed / PAGE] * PAGE + r->n_computed % PAGE;
        uint32_t token = sample(s, r);
        r->n_computed++;
        r->tokens[r->n_tokens++] = token;
        s->digest = s->digest * 31 + (token ^ slot << 7) + r->keys[r->n_keys];
        s->served[r->tenant]++;
        s->batch++;
        extend_keys(r);
        publish(s, r);
        record_latency(s, r);
        int stop = hit_stop(s, r);
        s->stopped += stop;
        if (stop || r->n_tokens == r->limit) r->state = FINISHED;
    }
}

/* Ends the step and returns the number of requests still in the system. */
int sched_retire(Sched *s) {
    int kept = 0;
    s->now += s->step_cost[(s->batch + GRAIN - 1) / GRAIN];
    s->batch = 0;
    for (int i = 0; i < s->n_running; i++) {
        int32_t index = s->running[i];
        Request *r = &s->reqs[index];
        if (r->state == FINISHED || r->cancelled) {
            s->dropped += r->state != FINISHED;
            release_pages(s, r);
            drop_buffers(r);
            r->state = CLOSED;
        } else if (r->state == PREEMPTED) {
            if (r->retries < UINT8_MAX) r->retries++;
            s->preemptions++;
            s->waiting[s->n_waiting++] = index;
        } else {
            s->running[kept++] = index;
        }
    }
    s->n_running = kept;
    return s->n_running + s->n_waiting;
}

/* Keeps a small reserve of free pages so that the next step seldom has to evict. */
void sched_evict(Sched *s, int reserve_percent) {
    int target = s->n_pages * reserve_percent / 100;
    while (s->n_free < target && s->n_idle > 0) evict_one(s);
}

static int32_t percentile(const int32_t *values, int n, int ppm) {
    int rank = (n - 1) * ppm / 1000000;
    for (int i = 0; i < n; i++) {
        int below = 0, equal = 0;
        for (int j = 0; j < n; j++) {
            below += values[j] < values[i];
            equal += values[j] == values[i];
        }
        if (below <= rank && rank < below + equal) return values[i];
    }
    return 0;
}

/* Writes at most cap figures and returns how many. */
int sched_report(const Sched *s, int64_t *out, int cap) {
    static const int32_t marks[] = {500000, 900000, 990000, 1000000};
    int64_t row[14 + GAP_BINS + MAX_TENANTS], count = 0;
    int n = 0;
    for (int i = 0; i < 4; i++) row[n++] = percentile(s->ttft, s->n_ttft, marks[i]);
    for (int i = 0; i < GAP_BINS; i++) count += row[n++] = s->gaps[i];
    double mean = count ? (double)s->gap_sum / count : 0;
    row[n++] = llround(mean);
    row[n++] = count ? llround(sqrt(fmax(s->gap_sq / count - mean * mean, 0))) : 0;
    for (int i = 0; i < MAX_TENANTS; i++) row[n++] = s->served[i];
    row[n++] = s->now;
    row[n++] = s->saved / 1024;
    row[n++] = s->digest;
    row[n++] = s->evictions;
    row[n++] = s->preemptions;
    row[n++] = s->rejected;
    row[n++] = s->dropped;
    row[n++] = s->stopped;
    if (n > cap) n = cap;
    for (int i = 0; i < n; i++) out[i] = row[i];
    return n;
}
