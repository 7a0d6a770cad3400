// A stand-in for libcuda, or with -DHIP for libamdhip64, that knows the kernels of user.c.
//
// Work waits in its stream until that stream is synchronised, which is the latest that a driver may do it. It checks
// contexts, bounds and the block of parameters, and prints at the end what was copied, and how much beside a kernel.
#define _GNU_SOURCE
#include "mock.h"

#ifdef HIP
#define API(cuda, hip) int hip
enum { END_OF_EXTRA = 3 };
#else
#define API(cuda, hip) int cuda
enum { END_OF_EXTRA = 0 };
#endif
#define MAY_FAIL if (planted_status(__func__)) return planted_status(__func__)
#define NEEDS_DEVICE MAY_FAIL; REQUIRE(is_started && is_current)

static int is_started, is_current;
static size_t used, copied_in, copied_out, beside_kernel;

static struct block { char *start; size_t size; } blocks[64];

static void *on_device(const void *start, size_t size) {
  for (struct block *b = blocks; b < blocks + 64; b++)
    if (b->start && b->start <= (char *)start && (char *)start + size <= b->start + b->size) return (void *)start;
  REQUIRE(!"the bytes lie in device memory");
  return NULL;
}

// A GPU faults on a misaligned access.
static void *aligned(void *address, size_t size) { return REQUIRE((uintptr_t)address % size == 0), address; }
#define AT(type, address) (*(type *)aligned(on_device(address, sizeof(type)), sizeof(type)))

// The kernels, as docs/gpu.md describes their parameters.
struct parameters {
  int64_t begin, end;
  char *partials, *status, *x;
  int64_t x_offset;
  float factor;
  char *y;
  int64_t y_offset;
};
typedef void kernel(const struct parameters *, int64_t index, double *partial);

static void slopes(const struct parameters *p, int64_t i, double *partial) {
  (void)partial;
  AT(double, p->y + p->y_offset + 8 * i) = 2 * p->factor * AT(double, p->x + p->x_offset + 8 * i);
}
static void total(const struct parameters *p, int64_t i, double *partial) {
  AT(double, partial) += AT(double, p->x + p->x_offset + 8 * i);
}
static void fold(const struct parameters *p, int64_t i, double *partial) {
  AT(double, partial) += AT(double, p->x + 16 * i), AT(double, p->x + 16 * i) = 0;
}
static struct function { const char *name; kernel *run; size_t size; } functions[] = {
    {"slopes_kernel", slopes, 72}, {"total_kernel", total, 48}, {"adcc_fold_double", fold, 48}};

static struct stream {
  int count;
  struct job { void *to; const void *from; size_t size; kernel *run; struct parameters parameters; } jobs[8];
} streams[2], *next_stream = streams;

static int enqueue(struct stream *stream, struct job job) {
  REQUIRE(stream && stream->count < 8);
  if (!job.run && (streams[0].count || streams[1].count)) beside_kernel += job.size;
  return stream->jobs[stream->count++] = job, 0;
}

API(cuStreamSynchronize, hipStreamSynchronize)(struct stream *stream) {
  NEEDS_DEVICE;
  for (struct job *job = stream->jobs; job < stream->jobs + stream->count; job++) {
    const struct parameters *p = &job->parameters;
    if (!job->run) memcpy(job->to, job->from, job->size);
    else for (int64_t i = p->begin; i < p->end; i++) job->run(p, i, (double *)p->partials + 2 * ((i - p->begin) % job->size));
  }
  return stream->count = 0;
}

API(cuInit, hipInit)(unsigned flags) { MAY_FAIL; REQUIRE(flags == 0); return is_started = 1, 0; }
API(cuDeviceGet, hipDeviceGet)(int *device, int ordinal) { MAY_FAIL; REQUIRE(is_started); return *device = ordinal, 0; }
API(cuDeviceGetName, hipDeviceGetName)(char *name, int size, int device) { MAY_FAIL; return snprintf(name, size, "Mock %d", device), 0; }
API(cuStreamCreate, hipStreamCreateWithFlags)(struct stream **stream, unsigned flags) {
  NEEDS_DEVICE;
  REQUIRE(flags == 1 && next_stream < streams + 2);
  return *stream = next_stream++, 0;
}

API(cuMemAlloc_v2, hipMalloc)(void **start, size_t size) {
  NEEDS_DEVICE;
  REQUIRE(size > 0);
  if (getenv("MOCK_MEMORY") && used + size > (size_t)atol(getenv("MOCK_MEMORY"))) return 2;
  struct block *b = blocks;
  while (b->start) b++;
  *b = (struct block){*start = memset(aligned_alloc(256, (size + 255) & -256), 0xff, size), size};
  return used += size, 0;
}

API(cuMemFree_v2, hipFree)(void *start) {
  NEEDS_DEVICE;
  struct block *b = blocks;
  while (b->start != start) b++, REQUIRE(b < blocks + 64);
  return free(start), used -= b->size, b->start = NULL, 0;
}

API(cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync)(void *to, const void *from, size_t size, struct stream *stream) {
  NEEDS_DEVICE;
  return copied_in += size, enqueue(stream, (struct job){.to = on_device(to, size), from, size});
}

API(cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync)(void *to, void *from, size_t size, struct stream *stream) {
  NEEDS_DEVICE;
  return copied_out += size, enqueue(stream, (struct job){.to = to, on_device(from, size), size});
}

API(cuModuleLoadData, hipModuleLoadData)(const void **module, const char *image) {
  NEEDS_DEVICE;
  REQUIRE(END_OF_EXTRA ? memcmp(image, "\177ELF", 4) == 0 && image[18] == (char)224 : strstr(image, ".target sm_") != NULL);
  return *module = image, 0;
}

API(cuModuleGetFunction, hipModuleGetFunction)(struct function **found, const char *module, const char *name) {
  NEEDS_DEVICE;
  REQUIRE(END_OF_EXTRA || strstr(module, name));
  for (*found = functions; strstr(name, (*found)->name) != name; ++*found) REQUIRE(*found < functions + 2);
  return 0;
}

API(cuLaunchKernel, hipModuleLaunchKernel)(struct function *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                                           unsigned x, unsigned y, unsigned z, unsigned shared, struct stream *stream,
                                           void **parameters, void **extra) {
  NEEDS_DEVICE;
  REQUIRE(blocks_x > 0 && x <= 256 && blocks_y * blocks_z * y * z == 1 && !shared && !parameters);
  REQUIRE(extra[0] == (void *)1 && extra[2] == (void *)2 && extra[4] == (void *)END_OF_EXTRA);
  REQUIRE(*(size_t *)extra[3] == function->size);
  struct job job = {.size = blocks_x * x, .run = function->run};
  memcpy(&job.parameters, extra[1], function->size);
  return enqueue(stream, job);
}

#ifdef HIP
// The program is taken to be using device 1 itself.
const char *hipGetErrorString(int status) { return status == 2 ? "out of memory" : "planted failure"; }
int hipGetDevice(int *device) { MAY_FAIL; return *device = !is_current, 0; }
int hipSetDevice(int device) { MAY_FAIL; return is_current = device == 0, 0; }
#else
int cuGetErrorString(int status, const char **text) { return *text = status == 2 ? "out of memory" : "planted failure", 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { MAY_FAIL; return *context = &is_current + device, 0; }
int cuCtxPushCurrent_v2(void *context) { MAY_FAIL; REQUIRE(context == &is_current); return is_current++, 0; }
int cuCtxPopCurrent_v2(void **context) { NEEDS_DEVICE; return *context = &is_current, is_current--, 0; }
#endif

__attribute__((destructor)) static void report(void) {
  if (copied_in) printf("in %zu MiB, out %zu MiB, beside a kernel %zu MiB\n", copied_in >> 20, copied_out >> 20, beside_kernel >> 20);
  REQUIRE(!is_current && !streams[0].count && !streams[1].count);
}
