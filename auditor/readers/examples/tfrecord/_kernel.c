/* Finds the run of sound TFRecord frames at the start of a buffer. Python explains whatever stops it. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define HEADER 12
#define OVERHEAD 16
#define LANE 256 /* bytes that each of three interleaved checksums takes at a time */

static uint32_t byte_table[8][256];
static uint32_t lane_table[4][256]; /* advances a checksum over LANE zero bytes */

static inline uint32_t load32(const uint8_t *p) {
    return (uint32_t)p[0] | (uint32_t)p[1] << 8 | (uint32_t)p[2] << 16 | (uint32_t)p[3] << 24;
}

static inline uint64_t load64(const uint8_t *p) { return load32(p) | (uint64_t)load32(p + 4) << 32; }

static inline uint32_t masked(uint32_t crc) { return (crc >> 15 | crc << 17) + 0xA282EAD8u; }

static inline uint32_t table_byte(uint32_t crc, uint8_t byte) {
    return byte_table[0][(crc ^ byte) & 0xFF] ^ crc >> 8;
}

static inline uint32_t table_word(uint32_t crc, uint64_t word) {
    uint32_t next = 0;
    word ^= crc;
    for (int i = 0; i < 8; i++) next ^= byte_table[7 - i][word >> 8 * i & 0xFF];
    return next;
}

static inline uint32_t over_lane(uint32_t crc) {
    return lane_table[0][crc & 0xFF] ^ lane_table[1][crc >> 8 & 0xFF] ^ lane_table[2][crc >> 16 & 0xFF] ^
           lane_table[3][crc >> 24];
}

static void fill_tables(void) {
    for (uint32_t n = 0; n < 256; n++) {
        uint32_t crc = n;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78u : 0);
        byte_table[0][n] = crc;
    }
    for (int row = 1; row < 8; row++)
        for (int n = 0; n < 256; n++) byte_table[row][n] = table_byte(byte_table[row - 1][n], 0);
    for (int row = 0; row < 4; row++)
        for (uint32_t n = 0; n < 256; n++) {
            uint32_t crc = n << 8 * row;
            for (int done = 0; done < LANE; done += 8) crc = table_word(crc, 0);
            lane_table[row][n] = crc;
        }
}

typedef size_t (*walker)(const uint8_t *data, size_t *at, size_t end, int64_t *starts);

/* One loop for each instruction set, so that the checksum is inlined. The instruction takes three cycles and a new
 * one can start in each, hence three lanes. */
#define DEFINE_WALKER(name, attributes, word_step, byte_step)                                    \
    attributes static size_t name(const uint8_t *data, size_t *at, size_t end, int64_t *starts) { \
        size_t count = 0, here = *at;                                                            \
        while (end - here >= OVERHEAD) {                                                         \
            const uint8_t *p = data + here;                                                      \
            uint64_t length = load64(p);                                                         \
            if (masked(~(uint32_t)word_step(~0u, length)) != load32(p + 8)) break;               \
            if (length > end - here - OVERHEAD) break;                                           \
            size_t left = length;                                                                \
            uint32_t crc = ~0u;                                                                  \
            for (p += HEADER; left >= 3 * LANE; p += 3 * LANE, left -= 3 * LANE) {               \
                uint64_t first = crc, second = 0, third = 0;                                     \
                for (int i = 0; i < LANE; i += 8) {                                              \
                    first = word_step(first, load64(p + i));                                     \
                    second = word_step(second, load64(p + LANE + i));                            \
                    third = word_step(third, load64(p + 2 * LANE + i));                          \
                }                                                                                \
                crc = over_lane(over_lane((uint32_t)first) ^ (uint32_t)second) ^ (uint32_t)third; \
            }                                                                                    \
            for (; left >= 8; p += 8, left -= 8) crc = (uint32_t)word_step(crc, load64(p));      \
            for (; left; p++, left--) crc = byte_step(crc, *p);                                  \
            if (masked(~crc) != load32(p)) break;                                                \
            if (starts) starts[count] = (int64_t)here;                                           \
            count++;                                                                             \
            here += OVERHEAD + length;                                                           \
        }                                                                                        \
        *at = here;                                                                              \
        return count;                                                                            \
    }

DEFINE_WALKER(walk_portable, , table_word, table_byte)

#if defined(__x86_64__) && defined(__GNUC__)
#include <nmmintrin.h>
#define HARDWARE "sse4.2"
#define HAS_HARDWARE() __builtin_cpu_supports("sse4.2")
DEFINE_WALKER(walk_hardware, __attribute__((target("sse4.2"))), _mm_crc32_u64, _mm_crc32_u8)
#elif defined(__aarch64__) && defined(__GNUC__) && (defined(__linux__) || defined(__APPLE__))
#define HARDWARE "armv8-crc"
#ifdef __linux__
#include <sys/auxv.h>
#define HAS_HARDWARE() (getauxval(AT_HWCAP) & 1 << 7) /* HWCAP_CRC32 */
#else
#define HAS_HARDWARE() 1
#endif
#ifdef __clang__
DEFINE_WALKER(walk_hardware, __attribute__((target("crc"))), __builtin_arm_crc32cd, __builtin_arm_crc32cb)
#else
#include <arm_acle.h>
DEFINE_WALKER(walk_hardware, __attribute__((target("+crc"))), __crc32cd, __crc32cb)
#endif
#endif

static walker walk_fastest = walk_portable;

static PyObject *scan_with(walker walk, PyObject *args) {
    Py_buffer buffer;
    Py_ssize_t start, end;
    int locate;
    if (!PyArg_ParseTuple(args, "y*nnp", &buffer, &start, &end, &locate)) return NULL;

    PyObject *result = NULL;
    int64_t *starts = NULL;
    if (start < 0 || start > end || end > buffer.len) {
        PyErr_SetString(PyExc_ValueError, "the range lies outside the buffer");
    } else if (locate && !(starts = malloc(((size_t)(end - start) / OVERHEAD + 1) * sizeof *starts))) {
        PyErr_NoMemory();
    } else {
        size_t count, at = (size_t)start;
        Py_BEGIN_ALLOW_THREADS
        count = walk(buffer.buf, &at, (size_t)end, starts);
        Py_END_ALLOW_THREADS
        result = Py_BuildValue("nny#", (Py_ssize_t)count, (Py_ssize_t)at, starts ? (const char *)starts : "",
                               (Py_ssize_t)(starts ? count * sizeof *starts : 0));
    }
    free(starts);
    PyBuffer_Release(&buffer);
    return result;
}

static PyObject *scan(PyObject *self, PyObject *args) { return scan_with(walk_fastest, args); }

static PyObject *scan_portable(PyObject *self, PyObject *args) { return scan_with(walk_portable, args); }

static PyMethodDef methods[] = {
    {"scan", scan, METH_VARARGS, "scan(buffer, start, end, locate) -> (count, stop, starts)"},
    {"scan_portable", scan_portable, METH_VARARGS, "The same, without the processor's checksum instruction."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_kernel", NULL, -1, methods};

PyMODINIT_FUNC PyInit__kernel(void) {
    const char *instruction = "table";
    fill_tables();
#ifdef HARDWARE
    if (HAS_HARDWARE()) {
        walk_fastest = walk_hardware;
        instruction = HARDWARE;
    }
#endif
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "instruction", instruction) < 0) Py_CLEAR(module);
    return module;
}
