/* Text to training batches: normalise, learn byte-pair merges, encode, pack and mask. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(a) (sizeof(a) / sizeof((a)[0]))
#define MAX_WORD 32
#define MAX_MERGES 4096
#define NO_LABEL 0xFFFF

enum { ID_PAD, ID_BOS, ID_EOS, ID_MASK, N_SPECIAL };
enum { CL_LETTER, CL_DIGIT, CL_OTHER, CL_SPACE };

typedef struct { uint32_t raw_off, raw_len, off, len, word0, n_words, tok0, n_tok; } Doc;
typedef struct { uint32_t off, count, sym0; uint8_t len, n_sym; } Word;
typedef struct { uint16_t left, right; } Merge;
typedef struct { uint32_t off, freq; uint16_t id; uint8_t len; } Entry;
typedef struct { uint32_t tok0, row; uint16_t len, col, seg; } Piece;
typedef struct { uint16_t fill, n_seg; } Row;
typedef struct { uint32_t tokens, sequences, masked; } Batch;

typedef struct Tokenizer {
    uint8_t *raw, *text, *spelling;
    Doc *docs;
    Word *words;
    Merge *merges;
    Entry *vocab;
    Piece *pieces;
    Row *rows;
    Batch *batches;
    uint32_t *stream, *id_count;
    uint16_t *syms, *sym_of_id, *tokens, *ids, *segs, *positions, *labels;
    uint32_t by_length[MAX_WORD + 4];
    uint32_t by_class[CL_SPACE + 1];
    uint32_t n_docs, raw_len, text_len, n_words, n_stream, n_syms, n_merges, n_ids, n_tokens;
    uint32_t n_pieces, n_rows, n_batches, n_mismatch;
    uint16_t row_len, batch_rows;
} Tokenizer;

static const struct { uint16_t cp; char to[4]; } FOLDS[] = {
    {0x00A0, " "}, {0x00AB, "\""}, {0x00AD, ""}, {0x00BB, "\""}, {0x00BC, "1/4"},
    {0x00BD, "1/2"}, {0x00C4, "a"}, {0x00C6, "ae"}, {0x00C9, "e"}, {0x00D6, "o"},
    {0x00DC, "u"}, {0x00DF, "ss"}, {0x00E0, "a"}, {0x00E1, "a"}, {0x00E4, "a"},
    {0x00E6, "ae"}, {0x00E7, "c"}, {0x00E8, "e"}, {0x00E9, "e"}, {0x00ED, "i"},
    {0x00F1, "n"}, {0x00F3, "o"}, {0x00F6, "o"}, {0x00FC, "u"}, {0x0153, "oe"},
    {0x200B, ""}, {0x2013, "-"}, {0x2014, "--"}, {0x2018, "'"}, {0x2019, "'"},
    {0x201C, "\""}, {0x201D, "\""}, {0x2026, "..."}, {0x3000, " "}, {0xFB01, "fi"},
    {0xFB03, "ffi"}, {0xFEFF, ""},
};

static void *zalloc(size_t n, size_t size) {
    void *p = calloc(n ? n : 1, size);
    if (!p) abort();
    return p;
}

static uint32_t hash_bytes(const uint8_t *s, size_t n) {
    uint32_t h = 2166136261u;
    for (size_t i = 0; i < n; i++) h = (h ^ s[i]) * 16777619u;
    return h;
}

static unsigned char_width(uint8_t lead) {
    return lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

static int char_class(uint8_t c) {
    if (c >= 0x80 || (c >= 'a' && c <= 'z')) return CL_LETTER;
    if (c >= '0' && c <= '9') return CL_DIGIT;
    return c == ' ' ? CL_SPACE : CL_OTHER;
}

Tokenizer *tok_create(uint16_t row_len, uint16_t batch_rows) {
    if (row_len < 2 || batch_rows == 0) return NULL;
    Tokenizer *t = zalloc(1, sizeof *t);
    t->row_len = row_len;
    t->batch_rows = batch_rows;
    return t;
}

void tok_destroy(Tokenizer *t) {
    if (!t) return;
    void *owned[] = {t->raw, t->text, t->spelling, t->docs, t->words, t->merges, t->vocab,
                     t->pieces, t->rows, t->batches, t->stream, t->id_count, t->syms,
                     t->sym_of_id, t->tokens, t->ids, t->segs, t->positions, t->labels};
    for (size_t i = 0; i < COUNT(owned); i++) free(owned[i]);
    free(t);
}

/* The documents lie back to back in data. */
void tok_load(Tokenizer *t, const uint8_t *data, const uint32_t *lengths, uint32_t n) {
    t->docs = zalloc(n, sizeof *t->docs);
    t->n_docs = n;
    for (uint32_t d = 0; d < n; d++) {
        t->docs[d].raw_off = t->raw_len;
        t->docs[d].raw_len = lengths[d];
        t->raw_len += lengths[d];
    }
    t->raw = zalloc(t->raw_len, 1);
    if (t->raw_len) memcpy(t->raw, data, t->raw_len);
}

/* Returns the bytes consumed; a broken sequence reads as '?'. */
static unsigned read_char(const uint8_t *s, uint32_t avail, uint32_t *cp) {
    unsigned w = char_width(s[0]);
    *cp = s[0] < 0x80 ? s[0] : '?';
    if (w == 1 || avail < 2) return 1;
    uint32_t v = s[0] & (0x7Fu >> w);
    for (unsigned k = 1; k < w; k++) {
        if ((s[k] & 0xC0) != 0x80) return 1;
        v = v << 6 | (s[k] & 0x3F);
    }
    *cp = v;
    return w;
}

static unsigned fold_char(uint32_t cp, const uint8_t *src, unsigned w, uint8_t *out) {
    if (cp < 0x80) {
        out[0] = (uint8_t)(cp < 0x20 ? ' ' : cp >= 'A' && cp <= 'Z' ? cp + 32 : cp);
        return 1;
    }
    for (size_t i = 0; i < COUNT(FOLDS); i++) {
        if (FOLDS[i].cp != cp) continue;
        memcpy(out, FOLDS[i].to, sizeof FOLDS[i].to);
        return (unsigned)strlen(FOLDS[i].to);
    }
    memcpy(out, src, w);
    return w;
}

void tok_normalise(Tokenizer *t) {
    uint8_t *out = t->text = zalloc((size_t)t->raw_len + 1, 1);
    uint32_t n = 0;
    for (Doc *d = t->docs; d < t->docs + t->n_docs; d++) {
        const uint8_t *s = t->raw + d->raw_off;
        uint32_t start = n;
        for (uint32_t i = 0, cp; i < d->raw_len;) {
            uint8_t buf[4];
            unsigned w = read_char(s + i, d->raw_len - i, &cp);
            unsigned m = fold_char(cp, s + i, w, buf);
            i += w;
            if (m == 1 && buf[0] == ' ' && (n == start || out[n - 1] == ' ')) continue;
            for (unsigned k = 0; k < m; k++) out[n++] = buf[k];
        }
        if (n > start && out[n - 1] == ' ') n--;
        d->off = start;
        d->len = n - start;
    }
    t->text_len = n;
}

/* Drops empty documents and exact repeats, keeping the first copy. */
void tok_dedupe(Tokenizer *t) {
    uint32_t kept = 0;
    int32_t *tags = zalloc(t->n_docs, sizeof *tags);
    for (uint32_t i = 0; i < t->n_docs; i++) {
        Doc d = t->docs[i];
        if (d.len == 0) continue;
        const uint8_t *s = t->text + d.off;
        int32_t len = (int32_t)d.len, tag = len * 65599 + s[len / 2];
        int drop = 0;
        for (uint32_t j = 0; j < kept && !drop; j++)
            drop = tags[j] == tag && t->docs[j].len == d.len &&
                   memcmp(t->text + t->docs[j].off, s, d.len) == 0;
        if (drop) continue;
        tags[kept] = tag;
        t->docs[kept++] = d;
    }
    free(tags);
    t->n_docs = kept;
}

/* A word is a run of one class, with the space before it if there is one. */
static uint32_t scan_word(const uint8_t *s, uint32_t avail, int *cls) {
    uint32_t n = s[0] == ' ';
    *cls = char_class(s[n]);
    while (n < avail && n < MAX_WORD && char_class(s[n]) == *cls) n += char_width(s[n]);
    return n;
}

void tok_split(Tokenizer *t) {
    size_t n_slots = 64;
    while (n_slots <= t->text_len) n_slots *= 2;
    uint32_t *slots = zalloc(n_slots, sizeof *slots);
    t->words = zalloc(t->text_len, sizeof *t->words);
    t->stream = zalloc(t->text_len, sizeof *t->stream);
    for (Doc *d = t->docs; d < t->docs + t->n_docs; d++) {
        d->word0 = t->n_stream;
        for (uint32_t at = d->off, end = d->off + d->len; at < end;) {
            int cls;
            const uint8_t *s = t->text + at;
            uint32_t len = scan_word(s, end - at, &cls);
            size_t h = hash_bytes(s, len) & (n_slots - 1);
            for (; slots[h]; h = (h + 1) & (n_slots - 1)) {
                const Word *w = &t->words[slots[h] - 1];
                if (w->len == len && memcmp(t->text + w->off, s, len) == 0) break;
            }
            if (!slots[h]) {
                t->words[t->n_words] = (Word){.off = at, .sym0 = t->n_syms, .len = (uint8_t)len};
                slots[h] = ++t->n_words;
                t->n_syms += len;
            }
            t->words[slots[h] - 1].count++;
            t->stream[t->n_stream++] = slots[h] - 1;
            t->by_length[len]++;
            t->by_class[cls]++;
            at += len;
        }
        d->n_words = t->n_stream - d->word0;
    }
    free(slots);
}

static uint16_t *reset_word(Tokenizer *t, Word *w) {
    uint16_t *s = t->syms + w->sym0;
    for (unsigned k = 0; k < w->len; k++) s[k] = t->text[w->off + k];
    w->n_sym = w->len;
    return s;
}

static uint8_t apply_merge(uint16_t *s, unsigned n, Merge m, uint32_t rank) {
    unsigned out = 0;
    for (unsigned k = 0; k < n; k++) {
        if (k + 1 < n && s[k] == m.left && s[k + 1] == m.right) {
            s[out++] = (uint16_t)(256 + rank);
            k++;
        } else {
            s[out++] = s[k];
        }
    }
    return (uint8_t)out;
}

/* Words seen fewer than min_count times take no part. Ties go to the first pair to get there. */
void tok_train(Tokenizer *t, uint32_t wanted, uint32_t min_count) {
    if (wanted > MAX_MERGES) wanted = MAX_MERGES;
    t->merges = zalloc(wanted, sizeof *t->merges);
    t->syms = zalloc(t->n_syms, sizeof *t->syms);
    size_t n_slots = 16;
    while (n_slots < (size_t)t->n_syms + t->n_syms / 4) n_slots <<= 1;
    struct { uint32_t key, count; } *pairs = zalloc(n_slots, sizeof *pairs);
    Word *end = t->words + t->n_words;
    for (Word *w = t->words; w < end; w++) reset_word(t, w);
    while (t->n_merges < wanted) {
        uint32_t best = 0, best_key = 0;
        memset(pairs, 0, n_slots * sizeof *pairs);
        for (const Word *w = t->words; w < end; w++) {
            if (w->count < min_count) continue;
            const uint16_t *s = t->syms + w->sym0;
            for (unsigned k = 1; k < w->n_sym; k++) {
                uint32_t key = (uint32_t)s[k - 1] << 16 | s[k];
                size_t h = (size_t)(s[k - 1] * 5000011 + s[k] * 8191) & (n_slots - 1);
                while (pairs[h].count && pairs[h].key != key) h = (h + 1) & (n_slots - 1);
                pairs[h].key = key;
                pairs[h].count += w->count;
                if (pairs[h].count > best) best = pairs[h].count, best_key = key;
            }
        }
        if (best < 2) break;
        Merge m = {(uint16_t)(best_key >> 16), (uint16_t)best_key};
        for (Word *w = t->words; w < end; w++)
            w->n_sym = apply_merge(t->syms + w->sym0, w->n_sym, m, t->n_merges);
        t->merges[t->n_merges++] = m;
    }
    free(pairs);
}

/* Spells out every symbol and hands out ids, the most frequent symbol first. */
void tok_build_vocab(Tokenizer *t) {
    uint32_t n = 256 + t->n_merges, bytes = 0;
    Entry *v = t->vocab = zalloc(n, sizeof *v);
    uint8_t *sp = t->spelling = zalloc(256 + 4 * (size_t)t->n_merges, 1);
    for (unsigned s = 0; s < 256; s++) {
        v[s] = (Entry){.off = bytes, .len = 1};
        sp[bytes++] = (uint8_t)s;
    }
    for (uint32_t r = 0; r < t->n_merges; r++) {
        const Entry *a = &v[t->merges[r].left], *b = &v[t->merges[r].right];
        v[256 + r] = (Entry){.off = bytes, .len = (uint8_t)(a->len + b->len)};
        memcpy(sp + bytes, sp + a->off, a->len);
        memcpy(sp + bytes + a->len, sp + b->off, b->len);
        bytes += v[256 + r].len;
    }
    for (const Word *w = t->words; w < t->words + t->n_words; w++)
        for (unsigned k = 0; k < w->n_sym; k++) v[t->syms[w->sym0 + k]].freq += w->count;
    t->n_ids = n + N_SPECIAL;
    t->sym_of_id = zalloc(t->n_ids, sizeof *t->sym_of_id);
    uint16_t *order = t->sym_of_id + N_SPECIAL;
    for (uint32_t s = 0; s < n; s++) {
        uint32_t j = s;
        for (; j > 0 && v[order[j - 1]].freq < v[s].freq; j--) order[j] = order[j - 1];
        order[j] = (uint16_t)s;
    }
    for (uint32_t j = 0; j < n; j++) v[order[j]].id = (uint16_t)(j + N_SPECIAL);
}

static uint32_t merge_rank(const Tokenizer *t, uint16_t left, uint16_t right) {
    uint32_t r = 0;
    while (r < t->n_merges && (t->merges[r].left != left || t->merges[r].right != right)) r++;
    return r;
}

/* Only the first max_rank merges are used, so that one training serves several model sizes. */
void tok_encode(Tokenizer *t, uint32_t max_rank) {
    size_t total = 2 * (size_t)t->n_docs;
    for (Word *w = t->words; w < t->words + t->n_words; w++) {
        uint16_t *s = reset_word(t, w);
        for (;;) {
            uint32_t best = t->n_merges;
            for (unsigned k = 0; k + 1 < w->n_sym; k++) {
                uint32_t r = merge_rank(t, s[k], s[k + 1]);
                if (r < best) best = r;
            }
            if (best == t->n_merges || best >= max_rank) break;
            w->n_sym = apply_merge(s, w->n_sym, t->merges[best], best);
        }
        total += (size_t)w->n_sym * w->count;
    }
    uint16_t *out = t->tokens = zalloc(total, sizeof *out);
    uint32_t n = 0;
    for (Doc *d = t->docs; d < t->docs + t->n_docs; d++) {
        d->tok0 = n;
        out[n++] = ID_BOS;
        for (uint32_t i = 0; i < d->n_words; i++) {
            const Word *w = &t->words[t->stream[d->word0 + i]];
            for (unsigned k = 0; k < w->n_sym; k++) out[n++] = t->vocab[t->syms[w->sym0 + k]].id;
        }
        out[n++] = ID_EOS;
        d->n_tok = n - d->tok0;
    }
    t->n_tokens = n;
}

/* Checks that each document's tokens spell its text, and tallies the ids on the way. */
void tok_verify(Tokenizer *t) {
    t->id_count = zalloc(t->n_ids, sizeof *t->id_count);
    for (const Doc *d = t->docs; d < t->docs + t->n_docs; d++) {
        uint32_t at = 0, bad = 0;
        for (uint32_t i = 1; i + 1 < d->n_tok; i++) {
            uint16_t id = t->tokens[d->tok0 + i];
            const Entry *e = &t->vocab[t->sym_of_id[id]];
            if (at + e->len > d->len || memcmp(t->text + d->off + at, t->spelling + e->off, e->len))
                bad = 1;
            at += e->len;
            t->id_count[id]++;
        }
        t->n_mismatch += bad || at != d->len;
    }
}

/* Cuts documents into pieces no longer than a row, then places them first-fit, longest first. */
void tok_pack(Tokenizer *t) {
    Piece *p = t->pieces = zalloc(t->n_tokens / t->row_len + t->n_docs, sizeof *p);
    uint32_t n = 0, used = 0;
    for (const Doc *d = t->docs; d < t->docs + t->n_docs; d++) {
        for (uint32_t at = 0; at < d->n_tok; at += t->row_len) {
            uint32_t rest = d->n_tok - at, j = n++;
            uint16_t len = rest < t->row_len ? (uint16_t)rest : t->row_len;
            for (; j > 0 && p[j - 1].len < len; j--) p[j] = p[j - 1];
            p[j] = (Piece){.tok0 = d->tok0 + at, .len = len};
        }
    }
    t->rows = zalloc((size_t)n + t->batch_rows, sizeof *t->rows);
    for (uint32_t i = 0; i < n; i++) {
        uint32_t r = 0;
        while (t->rows[r].fill + p[i].len > t->row_len) r++;
        p[i].row = r;
        p[i].col = t->rows[r].fill;
        p[i].seg = ++t->rows[r].n_seg;
        t->rows[r].fill += p[i].len;
        if (r == used) used++;
    }
    t->n_pieces = n;
    t->n_rows = used;
    t->n_batches = (used + t->batch_rows - 1) / t->batch_rows;
}

static uint16_t segment_offset(const uint16_t *seg, unsigned col) {
    unsigned first = col;
    while (first > 0 && seg[first - 1] == seg[col]) first--;
    return (uint16_t)(col - first);
}

static size_t cell_count(const Tokenizer *t) {
    return (size_t)t->n_batches * t->batch_rows * t->row_len;
}

/* Lays out the model's inputs. Segment 0 is padding. */
void tok_collate(Tokenizer *t) {
    size_t cells = cell_count(t);
    t->ids = zalloc(cells, sizeof *t->ids);
    t->segs = zalloc(cells, sizeof *t->segs);
    t->positions = zalloc(cells, sizeof *t->positions);
    t->batches = zalloc(t->n_batches, sizeof *t->batches);
    for (const Piece *p = t->pieces; p < t->pieces + t->n_pieces; p++) {
        size_t at = (size_t)p->row * t->row_len + p->col;
        memcpy(t->ids + at, t->tokens + p->tok0, p->len * sizeof *t->ids);
        for (unsigned k = 0; k < p->len; k++) t->segs[at + k] = p->seg;
    }
    for (uint32_t b = 0; b < t->n_batches; b++) {
        for (unsigned k = 0; k < t->batch_rows; k++) {
            size_t r = (size_t)b * t->batch_rows + k, base = r * t->row_len;
            const uint16_t *seg = t->segs + base;
            for (unsigned c = 0; c < t->row_len && seg[c]; c++)
                t->positions[base + c] = segment_offset(seg, c);
            t->batches[b].tokens += t->rows[r].fill;
            t->batches[b].sequences += t->rows[r].n_seg;
        }
    }
}

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005ull + 1442695040888963407ull;
    return (uint32_t)(*state >> 33);
}

static uint16_t sample_id(const Tokenizer *t, uint64_t *state) {
    uint32_t x = next_random(state) % (t->n_tokens - 2 * t->n_docs), id = N_SPECIAL;
    while (x >= t->id_count[id]) x -= t->id_count[id++];
    return (uint16_t)id;
}

/* Of the chosen tokens, 80% are masked, 10% are redrawn by frequency and 10% are left alone. */
void tok_mask(Tokenizer *t, unsigned per_mille, uint64_t seed) {
    size_t cells = cell_count(t), per_batch = (size_t)t->batch_rows * t->row_len;
    t->labels = zalloc(cells, sizeof *t->labels);
    for (size_t i = 0; i < cells; i++) {
        t->labels[i] = NO_LABEL;
        if (t->ids[i] < N_SPECIAL || next_random(&seed) % 1000 >= per_mille) continue;
        t->labels[i] = t->ids[i];
        uint32_t roll = next_random(&seed) % 10;
        if (roll < 8) t->ids[i] = ID_MASK;
        else if (roll == 8) t->ids[i] = sample_id(t, &seed);
        t->batches[i / per_batch].masked++;
    }
}

static uint32_t checksum(const uint16_t *v, size_t n) {
    int32_t a = 1;
    int64_t b = 0;
    for (size_t i = 0; i < n; a %= 999983, b %= 999983) {
        size_t stop = n - i > 32768 ? i + 32768 : n;
        while (i < stop) b += a += v[i++];
    }
    return (uint32_t)b;
}

/* Writes at most cap figures for the run's log and returns their number. */
size_t tok_report(const Tokenizer *t, uint32_t *out, size_t cap) {
    uint32_t median = 0, seen = t->by_length[0];
    while (seen < t->n_stream / 2) seen += t->by_length[++median];
    uint32_t head[] = {t->n_docs, t->text_len, t->n_words, t->n_stream, median,
                       t->by_class[CL_LETTER], t->by_class[CL_DIGIT], t->by_class[CL_OTHER],
                       t->n_merges, checksum(t->sym_of_id, t->n_ids), t->n_tokens,
                       checksum(t->tokens, t->n_tokens), t->n_mismatch, t->n_pieces, t->n_rows};
    size_t n = 0, per_batch = (size_t)t->batch_rows * t->row_len;
    for (size_t i = 0; i < COUNT(head) && n < cap; i++) out[n++] = head[i];
    for (uint32_t b = 0; b < t->n_batches && n + 7 <= cap; b++) {
        out[n++] = t->batches[b].tokens;
        out[n++] = t->batches[b].sequences;
        out[n++] = t->batches[b].masked;
        const uint16_t *planes[] = {t->ids, t->segs, t->positions, t->labels};
        for (size_t k = 0; k < COUNT(planes); k++)
            out[n++] = checksum(planes[k] + b * per_batch, per_batch);
    }
    return n;
}
