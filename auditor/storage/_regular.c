/* Looks at many files of a folder without the GIL, so that threads can share a listing. local.py explains the rest. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define MOST_NAMES 256

static int overflows(struct timespec moment, long long *nanoseconds) {
    return __builtin_mul_overflow(moment.tv_sec, 1000000000LL, nanoseconds) ||
           __builtin_add_overflow(*nanoseconds, moment.tv_nsec, nanoseconds);
}

static PyObject *size_and_times(const struct stat *status) {
    long long modified, changed;
    if (!S_ISREG(status->st_mode) || overflows(status->st_mtim, &modified) || overflows(status->st_ctim, &changed)) {
        Py_RETURN_NONE;
    }
    return Py_BuildValue("LLL", (long long)status->st_size, modified, changed);
}

static PyObject *sizes_and_times(PyObject *self, PyObject *args) {
    int folder;
    const char *names;
    Py_ssize_t length, count = 0;
    if (!PyArg_ParseTuple(args, "iy#", &folder, &names, &length)) return NULL;
    struct stat found[MOST_NAMES];
    const char *name = names;
    Py_BEGIN_ALLOW_THREADS
    for (; name < names + length && count < MOST_NAMES; name += strlen(name) + 1, count++) {
        if (fstatat(folder, name, &found[count], 0)) found[count].st_mode = 0;
    }
    Py_END_ALLOW_THREADS
    if (name < names + length) return PyErr_Format(PyExc_ValueError, "more than %d names", MOST_NAMES);
    PyObject *result = PyList_New(count);
    for (Py_ssize_t i = 0; result && i < count; i++) {
        PyObject *item = size_and_times(&found[i]);
        if (!item || PyList_SetItem(result, i, item)) Py_CLEAR(result);
    }
    return result;
}

static PyMethodDef methods[] = {
    {"sizes_and_times", sizes_and_times, METH_VARARGS, "sizes_and_times(folder, names) -> list"},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_regular", NULL, -1, methods};

PyMODINIT_FUNC PyInit__regular(void) { return PyModule_Create(&definition); }
