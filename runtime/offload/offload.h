/* The host's side of __ad_offload. `offload.c` includes the other files, so that all but its entry points are static.
 * The engine writes the first five records (`device/embed.rs`), in which every field is a word. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum back_end { CUDA, HIP, OPENCL, CPU, BACK_ENDS };

enum {
  COPIED_IN = 1,
  WRITTEN = 2,
  /* Index i touches only the bytes from i * stride + first up to i * stride + end. */
  WINDOWED = 4,
};
struct parameter {
  int64_t size; /* of a scalar, or 0 for an array */
  int64_t flags, stride, first, end;
  int64_t certain_end; /* of the bytes that every index touches, or 0 */
  int64_t number;      /* its place among the marked arrays of the call */
  int64_t gathered;    /* the size of its reals if each CPU thread must add to a copy of its own, or 0 */
};

enum helper_kernel { FOLD_FLOAT, FOLD_DOUBLE, CLEAR_WIDE, ADD_WIDE, HELPERS };

/* All the kernels of one file, for one back end. */
struct image {
  const char *bytes;
  int64_t size, uses_doubles;
  const char *why_missing;
  void *loaded, *helpers[HELPERS];
};

/* A scalar lies in the low bytes of `value`. */
struct argument {
  char *value;
  int64_t bytes;
};

struct version {
  double (*on_cpu)(int64_t begin, int64_t end, const struct argument *, int32_t *status);
  struct image *images;
  void *loaded[CPU];
};

struct kernel {
  const char *name, *position;
  int64_t sum_size; /* of the real that is summed, or 0 for a map */
  int64_t most_indices, has_loops, count;
  const struct parameter *parameters;
  const char *const *stops; /* the message for each status from 1, if it can stop */
  int64_t tapes;            /* that each thread may grow, in an arena */
  struct version plain;
  struct version wide; /* takes doubles for the floats that are gathered, if there are any */
  int64_t has_warned;
};

/* One parameter of a launch. */
struct value {
  union {
    int64_t integer;
    void *buffer;
  };
  size_t size;
};

/* A driver. Kernels run in order, and beside copies. A function that returns has succeeded, unless it says otherwise. */
struct driver {
  /* Returns why there is no device, or null. An OpenCL device that is only the CPU must be asked for. */
  const char *(*open)(bool is_asked_for);
  void (*enter)(void), (*leave)(void);
  /* Returns null if the device is out of memory. */
  void *(*allocate)(size_t bytes);
  void (*release)(void *buffer);
  void (*write)(void *buffer, size_t offset, const void *from, size_t bytes);
  void (*read)(void *to, void *buffer, size_t offset, size_t bytes);
  /* Returns why the device cannot run an image, or null. */
  const char *(*load)(struct image *);
  void *(*find)(void *loaded, const char *name);
  /* Returns at once. `threads` is a multiple of BLOCK. */
  void (*launch)(void *function, size_t threads, const struct value *, size_t count);
  void (*wait)(void);
};
enum { BLOCK = 256 };

struct buffer {
  void *memory;
  size_t bytes;
};

struct device {
  bool is_open;
  char model[128];
  /* The threads of a full launch, and the most indices that one launch should cover. */
  int64_t threads, indices;
  /* The driver's functions, and the handles that it gave. */
  void *functions[24], *context, *id, *compute, *copy;
  void *partials[2], *status;
  struct buffer spares[32];
};

/* Where a copy starts in its buffer, so that each address keeps its alignment. */
#define SKEW(address) ((int64_t)((uintptr_t)(address) % 256))

/* Host memory that has a copy on the device. */
struct resident {
  struct resident *next;
  char *start;
  size_t bytes;
  void *memory; /* holds the bytes from SKEW(start) on */
  bool is_newer_on_device;
};

/* Every file that offloads has its own copy of the code. They share this, whose name changes with its layout. */
struct offloading {
  bool has_chosen, is_forced;
  enum back_end chosen, last;
  const char *position; /* of the offload that holds the lock */
  struct resident *residents;
  struct device devices[CPU];
  char reason[1024];
};
