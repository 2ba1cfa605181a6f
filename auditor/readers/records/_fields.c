/* Tallies the features of serialized tf.Examples, and puts them in order. census.py and forms.py do so in Python. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define OUTSIDE "a record lies outside the buffer"
#define SLOTS 8192
#define MOST_ORDERED 256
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

static int record_at(const char *buffer, Py_ssize_t size, const char *starts, const char *lengths, Py_ssize_t row,
                     span *record) {
    int64_t start, length;
    memcpy(&start, starts + 8 * row, 8);
    memcpy(&length, lengths + 8 * row, 8);
    if (start < 0 || length < 0 || length > size - start) return 0;
    *record = (span){(const uint8_t *)buffer + start, (const uint8_t *)buffer + start + length};
    return 1;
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
    for (span record; row < rows && starts_size == lengths_size; row++) {
        if (!record_at(buffer, size, starts, lengths, row, &record)) break;
        add_record(all, record, row);
    }
    Py_END_ALLOW_THREADS
    PyObject *result = row == rows ? listed(all, rows) : NULL;
    if (row < rows) PyErr_SetString(PyExc_ValueError, OUTSIDE);
    free(all);
    return result;
}

typedef struct {
    int part;
    span name, feature;
} named;

/* As next_field, but also 0 for a length that could have been written shorter. */
static int next_plain_field(span *rest, span *value) {
    const uint8_t *start = rest->at;
    int number = next_field(rest, value);
    return number && (value->at == start + 2 || value->at[-1]) ? number : 0;
}

static int is_plain_feature(span feature) {
    span list, value;
    if (!length_of(feature)) return 1;
    int kind = next_plain_field(&feature, &list);
    if (kind < BYTES || kind > INT || length_of(feature)) return 0;
    while (length_of(list))
        if (next_plain_field(&list, &value) != 1 || (kind != BYTES && (length_of(list) || !length_of(value)))) return 0;
    return 1;
}

static int is_plain_list(span steps) {
    for (span step; length_of(steps);)
        if (next_plain_field(&steps, &step) != 1 || !is_plain_feature(step)) return 0;
    return 1;
}

static int compare(const named *left, const named *right) {
    size_t ours = length_of(left->name), theirs = length_of(right->name);
    if (left->part != right->part) return left->part - right->part;
    int order = memcmp(left->name.at, right->name.at, ours < theirs ? ours : theirs);
    return order ? order : (ours > theirs) - (ours < theirs);
}

/* Returns how many features there are, or 0 if protobuf would write any of them otherwise. */
static int in_order(span record, named *all) {
    int count = 0;
    for (span map, entry; length_of(record);) {
        named next = {.part = next_field(&record, &map)};
        if (next.part != 1 && next.part != 2) return 0;
        while (length_of(map)) {
            if (count == MOST_ORDERED || next_field(&map, &entry) != 1 || next_field(&entry, &next.name) != 1) return 0;
            if (next_field(&entry, &next.feature) != 2 || length_of(entry)) return 0;
            if (!(next.part == 1 ? is_plain_feature : is_plain_list)(next.feature)) return 0;
            int at = count++, order = 1;
            for (; at && (order = compare(&all[at - 1], &next)) > 0; at--) all[at] = all[at - 1];
            if (!order) return 0;
            all[at] = next;
        }
    }
    return count;
}

static int is_wanted(span name, PyObject *names) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(names); i++) {
        PyObject *each = PyTuple_GetItem(names, i);
        if ((size_t)PyBytes_Size(each) == length_of(name) && has(name, 0, PyBytes_AsString(each), length_of(name)))
            return 1;
    }
    return !PyTuple_Size(names);
}

static char *with_length(char *out, span value) {
    for (int shift = 0; shift < 32; shift += 8) *out++ = (char)(length_of(value) >> shift);
    return (char *)memcpy(out, value.at, length_of(value)) + length_of(value);
}

static PyObject *form_of(span record, PyObject *names) {
    named all[MOST_ORDERED];
    int count = in_order(record, all), kept = 0;
    size_t size = 0;
    if (!count) Py_RETURN_NONE;
    for (int i = 0; i < count; i++)
        if (is_wanted(all[i].name, names)) {
            size += 9 + length_of(all[i].name) + length_of(all[i].feature);
            all[kept++] = all[i];
        }
    PyObject *form = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    char *out = form ? PyBytes_AsString(form) : NULL;
    for (int i = 0; out && i < kept; i++) {
        *out++ = (char)all[i].part;
        out = with_length(with_length(out, all[i].name), all[i].feature);
    }
    return form;
}

static PyObject *forms(PyObject *self, PyObject *args) {
    const char *buffer, *starts, *lengths;
    Py_ssize_t size, starts_size, lengths_size;
    PyObject *names;
    if (!PyArg_ParseTuple(args, "y#y#y#O!", &buffer, &size, &starts, &starts_size, &lengths, &lengths_size,
                          &PyTuple_Type, &names))
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_Size(names); i++)
        if (PyBytes_Size(PyTuple_GetItem(names, i)) < 0) return NULL;
    PyObject *result = PyList_New(starts_size / 8);
    for (Py_ssize_t row = 0; result && row < starts_size / 8; row++) {
        span record;
        PyObject *form = starts_size == lengths_size && record_at(buffer, size, starts, lengths, row, &record)
                             ? form_of(record, names)
                             : PyErr_Format(PyExc_ValueError, OUTSIDE);
        if (!form || PyList_SetItem(result, row, form) < 0) Py_CLEAR(result);
    }
    return result;
}

static PyMethodDef methods[] = {
    {"forms", forms, METH_VARARGS, "forms(buffer, starts, lengths, names) -> [bytes, or None if it is not plain]"},
    {"tally", tally_records, METH_VARARGS, "tally(buffer, starts, lengths) -> [(name, kind, count, first, gap)]"},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_fields", NULL, -1, methods};

PyMODINIT_FUNC PyInit__fields(void) { return PyModule_Create(&definition); }
