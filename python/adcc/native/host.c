/* Calls generated code from Python: without the interpreter's lock, and so that an error comes back as text. */
#include <ad.h>
#include <stdbool.h>
#include <stddef.h>

/* From Python's stable ABI, so that its headers need not be installed. */
typedef struct object object;
struct buffer {
  void *start;
  object *owner;
  ptrdiff_t bytes, item_bytes;
  int is_read_only, rank;
  void *format, *shape, *strides, *suboffsets, *internal;
};
struct method {
  const char *name;
  object *(*function)(object *, object *const *, ptrdiff_t);
  int flags;
  const char *doc;
};
enum { ANY_STRIDES = 0x18, FAST_CALL = 0x80 };
extern object _Py_NoneStruct;
object *PyCFunction_NewEx(struct method *, object *, object *), *PyList_GetItem(object *, ptrdiff_t),
    *PyBytes_FromString(const char *);
ptrdiff_t PyList_Size(object *);
int PyObject_GetBuffer(object *, struct buffer *, int);
void *PyLong_AsVoidPtr(object *), *PyEval_SaveThread(void);
void PyBuffer_Release(struct buffer *), PyEval_RestoreThread(void *), Py_IncRef(object *);

/* invoke(address, slots): each slot is a buffer or None. Returns the text of an error, or None. */
static object *invoke(object *self, object *const *arguments, ptrdiff_t two) {
  ptrdiff_t count = PyList_Size(arguments[1]), taken = 0;
  struct buffer views[count + 1];
  void *slots[count + 1], *entry = PyLong_AsVoidPtr(arguments[0]);
  object *result = NULL;
  for (; taken < count; taken++) {
    object *slot = PyList_GetItem(arguments[1], taken);
    views[taken].start = views[taken].owner = NULL;
    if (slot != &_Py_NoneStruct && PyObject_GetBuffer(slot, &views[taken], ANY_STRIDES)) break;
    slots[taken] = views[taken].start;
  }
  if (taken == count) {
    void *thread = PyEval_SaveThread();
    const char *error = ad_try((void (*)(void *))entry, slots);
    PyEval_RestoreThread(thread);
    result = error ? PyBytes_FromString(error) : (Py_IncRef(&_Py_NoneStruct), &_Py_NoneStruct);
  }
  while (taken--) PyBuffer_Release(&views[taken]);
  return result;
}

/* From the runtime. */
extern struct {
  int are_all_caught;
} __adcc_strays_1;
bool __adcc_stop_caught(bool leaves, const char *format, ...);

object *adcc_python_start(void) {
  static struct method method = {"invoke", invoke, FAST_CALL, NULL};
  __adcc_strays_1.are_all_caught = true;
  return PyCFunction_NewEx(&method, NULL, NULL);
}

/* Another library that called ad_try would get its own copy, which the derivatives do not know. */
const char *adcc_python_try(void (*body)(void *), void *data) { return ad_try(body, data); }

void adcc_python_pull_back(ad_pullback ***slots) { ad_pull_back(*slots[0], 0); }
void adcc_python_release(ad_pullback ***slots) { ad_release(*slots[0]); }
void adcc_python_free_sparse(struct ad_sparse **slots) { ad_sparse_free(slots[0]); }

/* The ways in which a model ends its program. Its link leads them here. */
_Noreturn void exit(int), abort(void);

_Noreturn void __wrap_exit(int status) {
  __adcc_stop_caught(true, "error: the model called exit(%d)", status), exit(status);
}

_Noreturn void __wrap___assert_fail(const char *test, const char *file, unsigned line, const char *function) {
  _Noreturn void __assert_fail(const char *, const char *, unsigned, const char *);
  __adcc_stop_caught(true, "%s:%u:1: error: the assertion `%s` failed", file, line, test),
      __assert_fail(test, file, line, function);
}

_Noreturn void __wrap__FortranAStopStatement(int code) {
  __adcc_stop_caught(true, "error: the model ran STOP %d", code), exit(code);
}

_Noreturn void __wrap__FortranAStopStatementText(const char *text, size_t length) {
  __adcc_stop_caught(true, "error: the model ran STOP: %.*s", (int)length, text), exit(1);
}

_Noreturn void adcc_python_missing(const char *name) {
  __adcc_stop_caught(
      true, "error: no loaded file defines `%s`\nhelp: load its file too, or name its library in `flags`", name),
      abort();
}

void adcc_python_wrong_size(const char *name, long size, long declared) {
  __adcc_stop_caught(false, "error: `%s` has %ld elements after the call, but %ld were declared", name, size, declared);
}
