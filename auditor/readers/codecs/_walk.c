/* Walks the Huffman codes of a baseline JPEG without making pixels. jpeg.py asks libjpeg-turbo about all the rest. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WINDOW 12                /* bits that one lookup sees */
#define BYTES_WORTH_JOINING 8192 /* a smaller scan is walked sooner than its joined table is built */
#define MOST_BLOCKS 10           /* in a unit of all components */
#define LONGEST_SIDE 65500
#define SLACK 512    /* more than one block can read past the end */
#define SHORT_JUNK 4 /* bytes that some encoders leave before a marker */
#define HOLE 128

enum verdict { NOT_WALKED, SOUND, BROKEN };
enum marker { SOF0 = 0xC0, SOF1, DHT = 0xC4, RST0 = 0xD0, SOI = 0xD8, EOI, SOS, DQT, DRI = 0xDD, APP0 = 0xE0, COM = 0xFE };

/* A step has the bits to skip in its low byte, and the coefficients that it passes in its high one. */
typedef uint16_t step;
#define STEP(bits, passed) ((step)((bits) | (passed) << 8))
#define BITS(each) ((each) & 0xFF)
#define PASSED(each) ((each) >> 8)
#define ENDS_BLOCK 128
#define NO_STEP STEP(0, 255)

typedef struct {
    const uint8_t *at, *end;
} span;

typedef struct {
    uint8_t counts[16], symbols[256]; /* as in the file */
    size_t size;                      /* of those two; 0 until the table is built */
    int is_ac, is_joined;
    step single[1 << WINDOW]; /* the first symbol in a window */
    step joined[1 << WINDOW]; /* every symbol whose code is in it */
} table;

typedef struct {
    int id, across, down, quantizer;
} component;

typedef struct {
    int height, width, count, interval, quantizers;
    component components[4];
    span definitions[2][4]; /* of the DC and the AC tables */
    int blocks;
    const table *dc[MOST_BLOCKS], *ac[MOST_BLOCKS];
} picture;

/* Most files have the tables of the one before. */
static _Thread_local table tables[2][4];

static size_t length_of(span each) { return (size_t)(each.end - each.at); }

static int two_bytes(const uint8_t *at) { return at[0] << 8 | at[1]; }

static uint64_t eight_bytes(const uint8_t *at) {
    uint64_t bytes;
    memcpy(&bytes, at, 8);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    bytes = __builtin_bswap64(bytes);
#endif
    return bytes;
}

/* Tables */

static step step_of(const table *codes, int length, int symbol) {
    int zeros = symbol >> 4, size = symbol & 15;
    if (!codes->is_ac) return STEP(length + size, 1);
    return STEP(length + size, size || zeros == 15 ? zeros + 1 : ENDS_BLOCK);
}

/* Fails where libjpeg does. */
static int build(table *codes) {
    unsigned code = 0, filled = 0;
    const uint8_t *symbol = codes->symbols;
    for (int length = 1; length <= 16; length++, code <<= 1) {
        for (int left = codes->counts[length - 1]; left; left--, symbol++) {
            if (++code >= 1u << length || (!codes->is_ac && *symbol > 15)) return 0;
            if (length > WINDOW) continue;
            step each = step_of(codes, length, *symbol);
            while (filled < code << (WINDOW - length)) codes->single[filled++] = each;
        }
    }
    while (filled < 1 << WINDOW) codes->single[filled++] = NO_STEP;
    return 1;
}

/* Fills the windows that start with the steps in `before`, which are `first` and those that follow it. */
static void join(table *codes, step before, unsigned first) {
    int room = WINDOW - BITS(before);
    unsigned code = 0, filled = 0;
    const uint8_t *symbol = codes->symbols;
    for (int length = 1; length <= room; length++, code <<= 1) {
        for (int left = codes->counts[length - 1]; left; left--, symbol++) {
            step next = step_of(codes, length, *symbol), both = (step)(before + next);
            unsigned end = ++code << (room - length);
            if (PASSED(both) % ENDS_BLOCK > 63) {
                both = before;
            } else if (PASSED(both) < ENDS_BLOCK && BITS(both) < WINDOW) {
                for (; filled < end; filled += 1u << (WINDOW - BITS(both))) join(codes, both, first + filled);
            }
            while (filled < end) codes->joined[first + filled++] = both;
        }
    }
    while (filled < 1u << room) codes->joined[first + filled++] = before ? before : NO_STEP;
}

static const table *table_for(const picture *image, int is_ac, int index, size_t scan_bytes) {
    if (index > 3 || !image->definitions[is_ac][index].at) return NULL;
    span definition = image->definitions[is_ac][index];
    table *codes = &tables[is_ac][index];
    size_t size = length_of(definition);
    if (codes->size != size || memcmp(codes->counts, definition.at, 16) ||
        memcmp(codes->symbols, definition.at + 16, size - 16)) {
        memcpy(codes->counts, definition.at, 16);
        memcpy(codes->symbols, definition.at + 16, size - 16);
        codes->is_ac = is_ac;
        codes->is_joined = 0;
        codes->size = build(codes) ? size : 0;
    }
    if (codes->size && is_ac && !codes->is_joined && scan_bytes >= BYTES_WORTH_JOINING) {
        join(codes, 0, 0);
        codes->is_joined = 1;
    }
    return codes->size ? codes : NULL;
}

static step next_step(const table *codes, uint64_t bits) {
    step known = codes->single[bits >> (64 - WINDOW)];
    if (known != NO_STEP) return known;
    unsigned first = 0, index = 0;
    for (int length = 1; length <= 16; length++) {
        unsigned count = codes->counts[length - 1], rank = (unsigned)(bits >> (64 - length)) - first;
        if (rank < count) return step_of(codes, length, codes->symbols[index + rank]);
        index += count;
        first = (first + count) << 1;
    }
    return NO_STEP;
}

/* The scan */

typedef struct {
    const uint8_t *at;
    uint64_t bits;
    unsigned held;
} reader;

static inline void refill(reader *input) {
    input->bits |= eight_bytes(input->at) >> input->held;
    input->at += (63 - input->held) >> 3;
    input->held |= 56;
}

static inline void skip(reader *input, step each) {
    input->bits <<= each & 63;
    input->held -= BITS(each);
}

/* A step takes at most 31 of the 56 bits, so the next window is there before the refill, and need not wait for it. */
static inline int walk_block(reader *input, const table *dc, const table *ac) {
    const step *quick = ac->is_joined ? ac->joined : ac->single;
    refill(input);
    step each = next_step(dc, input->bits);
    if (each == NO_STEP) return 0;
    skip(input, each);
    for (unsigned passed = 1;;) {
        each = quick[input->bits >> (64 - WINDOW)];
        refill(input);
        unsigned reach = passed + PASSED(each);
        if (__builtin_expect(reach < 64, 1)) {
            skip(input, each);
            passed = reach;
            continue;
        }
        if (reach - ENDS_BLOCK >= 64) each = next_step(ac, input->bits); /* a long code, or the block's last ones */
        if (each == NO_STEP) return 0;
        skip(input, each);
        if (PASSED(each) >= ENDS_BLOCK) return 1;
        passed += PASSED(each);
        if (passed >= 64) return passed == 64;
    }
}

static int is_padding(span rest) {
    if (length_of(rest) <= SHORT_JUNK) return 1;
    while (rest.at < rest.end && (*rest.at == 0 || *rest.at == 0xFF)) rest.at++;
    return rest.at == rest.end;
}

static int has_hole(span codes) {
    static const uint8_t zeros[HOLE];
    for (; length_of(codes) >= HOLE; codes.at += HOLE) {
        if (!*codes.at && !memcmp(codes.at, zeros, HOLE)) return 1;
    }
    return 0;
}

/* `codes` has no stuffing, and SLACK bytes behind it. */
static int walk_units(const picture *image, span codes, long units) {
    reader input = {codes.at, 0, 0};
    for (; units; units--) {
        for (int block = 0; block < image->blocks; block++) {
            if (!walk_block(&input, image->dc[block], image->ac[block]) || input.at > codes.end + 8) return 0;
        }
    }
    const uint8_t *stop = input.at - input.held / 8;
    int zeros_end_blocks = !image->ac[0]->symbols[0]; /* then they are what a flat picture looks like */
    return stop <= codes.end && is_padding((span){stop, codes.end}) &&
           (zeros_end_blocks || !has_hole((span){codes.at, stop}));
}

/* Copies up to the next marker, and returns that, or 0 if there is none. */
static int unstuff(span *rest, uint8_t **out) {
    for (const uint8_t *mark; (mark = memchr(rest->at, 0xFF, length_of(*rest)));) {
        memcpy(*out, rest->at, (size_t)(mark - rest->at));
        *out += mark - rest->at;
        rest->at = mark + 1;
        if (rest->at < rest->end && !*rest->at) {
            *(*out)++ = 0xFF;
            rest->at++;
            continue;
        }
        while (rest->at < rest->end && *rest->at == 0xFF) rest->at++;
        return rest->at < rest->end ? *rest->at++ : 0;
    }
    return 0;
}

static enum verdict walk_scan(const picture *image, span rest, long units, uint8_t *scratch) {
    for (int restarts = 0;; restarts++) {
        uint8_t *end = scratch;
        int marker = unstuff(&rest, &end);
        long now = image->interval && image->interval < units ? image->interval : units;
        memset(end, 0, SLACK);
        if (!marker) return NOT_WALKED;
        if (!walk_units(image, (span){scratch, end}, now)) return BROKEN;
        units -= now;
        if (units && marker != RST0 + restarts % 8) return BROKEN;
        if (!units && marker != RST0 + restarts % 8) return marker == EOI ? SOUND : NOT_WALKED;
    }
}

/* The header. Each of these returns 0 for what is wrong, and for what is merely rare. */

static int read_quantizers(picture *image, span body) {
    while (body.at < body.end) {
        size_t size = *body.at >> 4 ? 129 : 65;
        if (*body.at & ~0x13 || size > length_of(body)) return 0;
        image->quantizers |= 1 << (*body.at & 3);
        body.at += size;
    }
    return 1;
}

static int read_tables(picture *image, span body) {
    while (body.at < body.end) {
        size_t size = 17;
        if (*body.at & ~0x13 || size > length_of(body)) return 0;
        for (int length = 1; length <= 16; length++) size += body.at[length];
        if (size == 17 || size > 17 + 256 || size > length_of(body)) return 0;
        image->definitions[*body.at >> 4][*body.at & 3] = (span){body.at + 1, body.at + size};
        body.at += size;
    }
    return 1;
}

static int read_frame(picture *image, span body) {
    if (image->count || length_of(body) < 6 || body.at[0] != 8) return 0;
    int height = two_bytes(body.at + 1), width = two_bytes(body.at + 3), count = body.at[5];
    if (!height || !width || height > LONGEST_SIDE || width > LONGEST_SIDE) return 0;
    if ((count != 1 && count != 3 && count != 4) || length_of(body) != 6 + 3 * (size_t)count) return 0;
    for (int i = 0; i < count; i++) {
        const uint8_t *at = body.at + 6 + 3 * i;
        component each = image->components[i] = (component){at[0], at[1] >> 4, at[1] & 15, at[2]};
        if (each.across < 1 || each.across > 4 || each.down < 1 || each.down > 4 || each.quantizer > 3) return 0;
        for (int earlier = 0; earlier < i; earlier++) {
            if (image->components[earlier].id == each.id) return 0;
        }
    }
    if (count == 1) image->components[0].across = image->components[0].down = 1;
    image->height = height;
    image->width = width;
    image->count = count;
    return 1;
}

/* Returns the number of units in a scan that holds every component. */
static long read_scan(picture *image, span body, size_t scan_bytes) {
    if (!image->count || length_of(body) != 4 + 2 * (size_t)image->count || body.at[0] != image->count) return 0;
    int across = 1, down = 1;
    for (int i = 0; i < image->count; i++) {
        if (image->components[i].across > across) across = image->components[i].across;
        if (image->components[i].down > down) down = image->components[i].down;
    }
    for (int i = 0; i < image->count; i++) {
        component each = image->components[i];
        const uint8_t *at = body.at + 1 + 2 * i;
        const table *dc = table_for(image, 0, at[1] >> 4, scan_bytes), *ac = table_for(image, 1, at[1] & 15, scan_bytes);
        if (at[0] != each.id || !dc || !ac || !(image->quantizers >> each.quantizer & 1)) return 0;
        if (across % each.across || down % each.down) return 0;
        for (int left = each.across * each.down; left; left--, image->blocks++) {
            if (image->blocks == MOST_BLOCKS) return 0;
            image->dc[image->blocks] = dc;
            image->ac[image->blocks] = ac;
        }
    }
    return (long)((image->width - 1) / (8 * across) + 1) * ((image->height - 1) / (8 * down) + 1);
}

static int read_segment(picture *image, int marker, span body) {
    switch (marker) {
    case DQT: return read_quantizers(image, body);
    case DHT: return read_tables(image, body);
    case SOF0:
    case SOF1: return read_frame(image, body);
    case DRI:
        if (length_of(body) == 2) image->interval = two_bytes(body.at);
        return length_of(body) == 2;
    default: return marker == COM || (marker & 0xF0) == APP0;
    }
}

/* Reads as far as the first scan's header, which it returns. `rest` is what follows that. */
static span read_header(picture *image, span *rest) {
    span none = {NULL, NULL};
    if (length_of(*rest) < 2 || rest->at[0] != 0xFF || rest->at[1] != SOI) return none;
    for (rest->at += 2; length_of(*rest) >= 4 && *rest->at == 0xFF;) {
        int marker = rest->at[1];
        size_t length = (size_t)two_bytes(rest->at + 2);
        if (length < 2 || length > length_of(*rest) - 2) break;
        span body = {rest->at + 4, rest->at + 2 + length};
        rest->at = body.end;
        if (marker == SOS) return body;
        if (!read_segment(image, marker, body)) break;
    }
    return none;
}

static enum verdict walk_file(picture *image, span rest) {
    span scan = read_header(image, &rest);
    long units = scan.at ? read_scan(image, scan, length_of(rest)) : 0;
    uint8_t *scratch = units ? malloc(length_of(rest) + SLACK) : NULL;
    enum verdict verdict = scratch ? walk_scan(image, rest, units, scratch) : NOT_WALKED;
    free(scratch);
    return verdict;
}

static int as_span(PyObject *bytes, span *file) {
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(bytes, &data, &size)) return 0;
    *file = (span){(const uint8_t *)data, (const uint8_t *)data + size};
    return 1;
}

static PyObject *walk(PyObject *self, PyObject *bytes) {
    picture image = {0};
    span file;
    if (!as_span(bytes, &file)) return NULL;
    enum verdict verdict;
    Py_BEGIN_ALLOW_THREADS
    verdict = walk_file(&image, file);
    Py_END_ALLOW_THREADS
    return Py_BuildValue("iiii", verdict, image.height, image.width, image.count);
}

static PyObject *header(PyObject *self, PyObject *bytes) {
    picture image = {0};
    span file;
    if (!as_span(bytes, &file)) return NULL;
    span rest = file, scan = read_header(&image, &rest);
    return Py_BuildValue("niii", scan.at ? scan.at - file.at : 0, image.height, image.width, image.count);
}

static PyMethodDef methods[] = {
    {"walk", walk, METH_O, "walk(data) -> (verdict, height, width, components)"},
    {"header", header, METH_O, "header(data) -> (start of the scan or 0, height, width, components)"},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_walk", NULL, -1, methods};

PyMODINIT_FUNC PyInit__walk(void) { return PyModule_Create(&definition); }
