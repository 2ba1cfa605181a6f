/* Tallies the features of serialized tf.Examples by name and kind. census.py has the same in Python. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SLOTS 8192
#define MOST_TALLIES 4096 /* and half as many again for media, which must not be crowded out */

enum kind { EMPTY, BYTES, FLOAT, INT, IMAGE, RECORDING }; /* 1 to 3 are the field numbers in a Feature */

typedef struct {
    const uint8_t *at, *end;
} span;

typedef struct {
    span name;
    int kind;
    Py_ssize_t count, first, last, gap;
} tally;

typedef struct {
    uint16_t slots[SLOTS]; /* an index into `tallies`, plus one */
    int used;
    tally tallies[MOST_TALLIES * 3 / 2];
} table;

static size_t length_of(span each) { return (size_t)(each.end - each.at); }

/* Takes the next field off `rest` and returns its number. Returns 0 at the end, and at anything that has no length. */
static int next_field(span *rest, span *value) {
    if (length_of(*rest) < 2 || (*rest->at & 0x87) != 2) return 0;
    int number = *rest->at++ >> 3;
    uint64_t length = 0;
    for (int shift = 0;; shift += 7) {
        if (rest->at == rest->end || shift > 56) return 0;
        length |= (uint64_t)(*rest->at & 0x7F) << shift;
        if (!(*rest->at++ & 0x80)) break;
    }
    if (length > length_of(*rest)) return 0;
    *value = (span){rest->at, rest->at + length};
    rest->at = value->end;
    return number;
}

static int has(span value, size_t offset, const char *text, size_t length) {
    return length_of(value) >= offset + length && !memcmp(value.at + offset, text, length);
}

static int looks_like_an_image(span value) {
    return has(value, 0, "\xff\xd8\xff", 3) || has(value, 0, "\x89PNG", 4) || has(value, 0, "GIF8", 4) ||
           has(value, 8, "WEBP", 4) || has(value, 0, "II*\0", 4) || has(value, 0, "MM\0*", 4) ||
           has(value, 4, "ftypavi", 7) || has(value, 4, "jP  ", 4) ||
           (has(value, 0, "BM", 2) && has(value, 15, "\0\0\0", 3));
}

static int may_be_a_recording(span value) {
    if (length_of(value) <= 64) return 0;
    return has(value, 0, "RIFF", 4) || has(value, 0, "fLaC", 4) || has(value, 0, "OggS", 4) ||
           has(value, 0, "ID3", 3) || has(value, 4, "ftyp", 4) || has(value, 0, "\x1a\x45\xdf\xa3", 4) ||
           (value.at[0] == 0xff && value.at[1] >= 0xe2 && value.at[1] < 0xff);
}

static int kind_of(span feature) {
    span list, first;
    int kind = next_field(&feature, &list);
    if (kind < BYTES || kind > INT || !length_of(list)) return EMPTY;
    if (next_field(&list, &first) != 1) return kind; /* numbers that are not packed */
    if (!length_of(first)) return EMPTY;
    if (kind != BYTES) return kind;
    return looks_like_an_image(first) ? IMAGE : may_be_a_recording(first) ? RECORDING : BYTES;
}

static void add(table *all, span name, int kind, Py_ssize_t row) {
    uint32_t hash = (uint32_t)kind;
    for (const uint8_t *p = name.at; p < name.end; p++) hash = hash * 33 + *p;
    size_t slot = hash * 0x9E3779B1u >> 19;
    for (; all->slots[slot]; slot = (slot + 1) % SLOTS) {
        tally *known = &all->tallies[all->slots[slot] - 1];
        if (known->kind != kind || length_of(known->name) != length_of(name)) continue;
        if (memcmp(known->name.at, name.at, length_of(name))) continue;
        if (known->gap < 0 && row > known->last + 1) known->gap = known->last + 1;
        known->count += row != known->last;
        known->last = row;
        return;
    }
    if (all->used >= (kind >= IMAGE ? MOST_TALLIES * 3 / 2 : MOST_TALLIES)) return;
    all->tallies[all->used++] = (tally){name, kind, 1, row, row, row ? 0 : -1};
    all->slots[slot] = (uint16_t)all->used;
}

static void add_record(table *all, span record, Py_ssize_t row) {
    span map, entry, value;
    for (int part; (part = next_field(&record, &map)) == 1 || part == 2;) { /* features, then feature lists */
        while (next_field(&map, &entry) == 1) {
            span name = {entry.at, entry.at}, feature = name;
            for (int number; (number = next_field(&entry, &value));) *(number == 1 ? &name : &feature) = value;
            if (part == 2) feature = next_field(&feature, &value) == 1 ? value : (span){entry.at, entry.at};
            add(all, name, kind_of(feature), row);
        }
    }
}

static PyObject *listed(const table *all, Py_ssize_t rows) {
    PyObject *result = PyList_New(all->used);
    for (int i = 0; result && i < all->used; i++) {
        const tally *each = &all->tallies[i];
        Py_ssize_t gap = each->gap < 0 && each->last + 1 < rows ? each->last + 1 : each->gap;
        PyObject *item = Py_BuildValue("y#innn", (const char *)each->name.at, (Py_ssize_t)length_of(each->name),
                                       each->kind, each->count, each->first, gap);
        if (!item || PyList_SetItem(result, i, item) < 0) Py_CLEAR(result);
    }
    return result;
}

static PyObject *tally_records(PyObject *self, PyObject *args) {
    const char *buffer, *starts, *lengths;
    Py_ssize_t size, starts_size, lengths_size;
    if (!PyArg_ParseTuple(args, "y#y#y#", &buffer, &size, &starts, &starts_size, &lengths, &lengths_size)) return NULL;
    table *all = malloc(sizeof *all);
    if (!all) return PyErr_NoMemory();
    memset(all->slots, 0, sizeof all->slots);
    all->used = 0;

    Py_ssize_t rows = starts_size / 8, row = 0;
    Py_BEGIN_ALLOW_THREADS
    for (; row < rows && starts_size == lengths_size; row++) {
        int64_t start, length;
        memcpy(&start, starts + 8 * row, 8);
        memcpy(&length, lengths + 8 * row, 8);
        if (start < 0 || length < 0 || length > size - start) break;
        add_record(all, (span){(const uint8_t *)buffer + start, (const uint8_t *)buffer + start + length}, row);
    }
    Py_END_ALLOW_THREADS
    PyObject *result = row == rows ? listed(all, rows) : NULL;
    if (row < rows) PyErr_SetString(PyExc_ValueError, "a record lies outside the buffer");
    free(all);
    return result;
}

static PyMethodDef methods[] = {
    {"tally", tally_records, METH_VARARGS, "tally(buffer, starts, lengths) -> [(name, kind, count, first, gap)]"},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_fields", NULL, -1, methods};

PyMODINIT_FUNC PyInit__fields(void) { return PyModule_Create(&definition); }
