/* Runs a kernel on a device. While one chunk of indices runs, the next is copied in and the last is copied out. */
#pragma once
#include "memory.h"

#include <math.h>

/* The first parameters of every kernel are `begin`, `end`, `partials` and `status`. */
enum { FIXED_PARAMETERS = 4 };

/* How one array gets to the device and back. */
struct route {
  struct parameter use;
  char *host;
  int64_t bytes;
  struct resident *kept;
  const struct route *same_as; /* an earlier argument that is the same array */
  bool is_chunked;
  struct buffer buffers[2];
  struct buffer wide; /* for the doubles that stand for its floats */
};

struct range {
  int64_t begin, end;
};

static bool has_own_window(const struct parameter *use) {
  return use->flags & WINDOWED && use->stride > 0 && use->end - use->first <= use->stride;
}

/* Whether no index of one array meets another index of the other. */
static bool share_only_own_bytes(const struct parameter *one, const struct parameter *other) {
  return has_own_window(one) && has_own_window(other) && one->stride == other->stride &&
         greatest(one->end, other->end) - least(one->first, other->first) <= one->stride;
}

/* The bytes of an array that these indices may touch. */
static struct range touched(const struct route *route, struct range indices) {
  const struct parameter *use = &route->use;
  if (!(use->flags & WINDOWED)) return (struct range){0, route->bytes};
  int64_t begin = greatest(indices.begin * use->stride + use->first, 0);
  return (struct range){begin, greatest(begin, least((indices.end - 1) * use->stride + use->end, route->bytes))};
}

/* Where the host's byte 0 would be in the buffer. */
static int64_t origin(const struct route *route, struct range bytes) { return SKEW(route->host + bytes.begin) - bytes.begin; }

/* Chunked arrays alternate between two buffers. The others are copied with the first chunk, and back with the last. */
struct plan {
  const struct kernel *kernel;
  const struct version *version;
  void *status;
  const struct argument *arguments;
  struct route *routes;
  int64_t count, chunk_size, chunks, threads;
};

static struct range indices_of(const struct plan *plan, int64_t chunk) {
  return (struct range){chunk * plan->chunk_size, least((chunk + 1) * plan->chunk_size, plan->count)};
}

static struct range bytes_of(const struct plan *plan, const struct route *route, int64_t chunk) {
  return touched(route, route->is_chunked ? indices_of(plan, chunk) : (struct range){0, plan->count});
}

static struct buffer *buffer_of(struct route *route, int64_t chunk) { return &route->buffers[route->is_chunked ? chunk % 2 : 0]; }

static bool travels(const struct route *route) { return !route->use.size && !route->kept && !route->same_as; }

static void plan_routes(struct plan *plan) {
  int64_t widest = 0;
  for (int i = 0; i < plan->kernel->count; i++) {
    struct route *route = &plan->routes[i];
    *route = (struct route){.use = plan->kernel->parameters[i], plan->arguments[i].value, plan->arguments[i].bytes};
    if (route->use.size) continue;
    if ((route->kept = resident_at(route->host, route->bytes))) {
      route->kept->is_newer_on_device |= (route->use.flags & WRITTEN) != 0;
      continue;
    }
    for (struct route *earlier = plan->routes; earlier < route && !route->same_as; earlier++) {
      struct parameter *joined = &earlier->use, *use = &route->use;
      if (!travels(earlier) || earlier->host != route->host || !share_only_own_bytes(joined, use)) continue;
      /* One of them may leave bytes of the other's window unwritten. */
      joined->flags |= COPIED_IN | (use->flags & WRITTEN), earlier->bytes = greatest(earlier->bytes, route->bytes);
      joined->first = least(joined->first, use->first), joined->end = greatest(joined->end, use->end);
      route->same_as = earlier;
    }
  }
  for (struct route *route = plan->routes; route < plan->routes + plan->kernel->count; route++) {
    const struct parameter *use = &route->use;
    bool has_thin_halo = use->flags & WINDOWED && use->stride > 0 && use->end - use->first < use->stride + CHUNK_BYTES / 8;
    route->is_chunked = travels(route) && (use->flags & WRITTEN ? has_own_window(use) : has_thin_halo);
    if (route->is_chunked) widest = greatest(widest, use->stride);
  }
  /* A chunk should also have an index for every thread. */
  plan->chunk_size = widest ? greatest(CHUNK_BYTES / widest, least(device->threads, 64 * CHUNK_BYTES / widest + 1)) : plan->count;
  plan->chunks = (plan->count - 1) / plan->chunk_size + 1;
}

static void copy_in(const struct plan *plan, int64_t chunk) {
  for (struct route *route = plan->routes; route < plan->routes + plan->kernel->count; route++) {
    if (!travels(route) || (chunk > 0 && !route->is_chunked)) continue;
    struct range bytes = bytes_of(plan, route, chunk);
    struct buffer *buffer = buffer_of(route, chunk);
    size_t size = bytes.end - bytes.begin;
    if (buffer->bytes < size + 256) give_back(*buffer), *buffer = borrow(size + 256);
    if (size && route->use.flags & COPIED_IN)
      driver->write(buffer->memory, origin(route, bytes) + bytes.begin, route->host + bytes.begin, size);
  }
}

static void copy_out(const struct plan *plan, int64_t chunk) {
  for (struct route *route = plan->routes; route < plan->routes + plan->kernel->count; route++) {
    if (!travels(route) || !(route->use.flags & WRITTEN) || (chunk + 1 < plan->chunks && !route->is_chunked)) continue;
    struct range bytes = bytes_of(plan, route, chunk);
    if (bytes.end > bytes.begin)
      driver->read(route->host + bytes.begin, buffer_of(route, chunk)->memory, origin(route, bytes) + bytes.begin,
                   bytes.end - bytes.begin);
  }
}

static struct value integer(int64_t number) { return (struct value){.integer = number, 8}; }
static struct value pointer(void *buffer) { return (struct value){.buffer = buffer, sizeof buffer}; }
static int64_t whole_blocks(int64_t threads) { return (threads + BLOCK - 1) / BLOCK * BLOCK; }

/* An array is two parameters, a buffer and an offset in bytes, since OpenCL cannot point into a buffer. */
static struct value *pass_array(const struct plan *plan, struct route *route, int64_t chunk, struct value *next) {
  *next++ = pointer(route->kept ? route->kept->memory : buffer_of(route, chunk)->memory);
  *next++ = integer(route->kept ? offset_in(route->kept, route->host) : origin(route, bytes_of(plan, route, chunk)));
  return next;
}

static void *helper_kernel(const struct plan *plan, enum helper_kernel which) {
  static const char *const names[HELPERS] = {"adcc_fold_float", "adcc_fold_double", "adcc_clear_wide", "adcc_add_wide"};
  struct image *image = &plan->version->images[state.chosen];
  return image->helpers[which] ?: (image->helpers[which] = driver->find(image->loaded, names[which]));
}

/* The floats of a widened array that the indices may add to. */
static struct range floats_of(const struct plan *plan, const struct route *route) {
  struct range bytes = bytes_of(plan, route, 0);
  return (struct range){bytes.begin / sizeof(float), bytes.end / sizeof(float)};
}

static void treat_doubles(const struct plan *plan, enum helper_kernel which) {
  for (struct route *route = plan->routes; route < plan->routes + plan->kernel->count; route++) {
    if (plan->version != &plan->kernel->wide || !is_widened(&route->use)) continue;
    const struct range floats = floats_of(plan, route);
    if (which == CLEAR_WIDE) route->wide = borrow((floats.end - floats.begin + 1) * sizeof(double));
    struct value values[FIXED_PARAMETERS + 4] = {integer(floats.begin), integer(floats.end), pointer(device->partials[0]), pointer(device->status),
                                                 pointer(route->wide.memory), integer(-floats.begin * (int64_t)sizeof(double))};
    if (which == ADD_WIDE) pass_array(plan, route, 0, values + FIXED_PARAMETERS + 2);
    driver->launch(helper_kernel(plan, which), whole_blocks(least(floats.end - floats.begin + 1, device->threads)), values,
                   LENGTH(values) - 2 * (which == CLEAR_WIDE));
  }
}

static void launch(const struct plan *plan, int64_t chunk) {
  struct value values[FIXED_PARAMETERS + 2 * plan->kernel->count], *next = values + FIXED_PARAMETERS;
  values[2] = pointer(device->partials[0]), values[3] = pointer(plan->status);
  for (int i = 0; i < plan->kernel->count; i++) {
    struct route *route = (struct route *)plan->routes[i].same_as ?: &plan->routes[i];
    if (route->use.size) *next++ = (struct value){.buffer = plan->arguments[i].value, route->use.size};
    else if (!route->wide.memory) next = pass_array(plan, route, chunk, next);
    else *next++ = pointer(route->wide.memory), *next++ = integer(-floats_of(plan, route).begin * (int64_t)sizeof(double));
  }
  for (struct range left = indices_of(plan, chunk); left.begin < left.end; left.begin = values[1].integer) {
    values[0] = integer(left.begin), values[1] = integer(left.begin + least(left.end - left.begin, device->indices));
    driver->launch(plan->version->loaded[state.chosen], plan->threads, values, next - values);
  }
}

/* Each thread has left its sum and that sum's rounding error. Folding clears them for the next call. */
static double finish_sum(const struct plan *plan) {
  bool is_double = plan->kernel->sum_size == sizeof(double);
  int from = 0;
  for (int64_t count = plan->threads, threads; count > BLOCK; count = threads, from = !from) {
    struct value values[] = {integer(0),         integer(count), pointer(device->partials[!from]), pointer(device->status),
                             pointer(device->partials[from]), integer(0)};
    driver->launch(helper_kernel(plan, is_double ? FOLD_DOUBLE : FOLD_FLOAT), threads = whole_blocks(count / 64), values, LENGTH(values));
  }
  union {
    float floats[2 * BLOCK];
    double doubles[2 * BLOCK];
  } partials;
  size_t bytes = 2 * BLOCK * plan->kernel->sum_size;
  driver->wait();
  driver->read(&partials, device->partials[from], 0, bytes);
  double sums[2] = {0, 0};
  for (int i = 0; i < 2 * BLOCK; i++) sums[i % 2] += is_double ? partials.doubles[i] : partials.floats[i];
  driver->write(device->partials[from], 0, memset(&partials, 0, bytes), bytes);
  return isfinite(sums[0]) && isfinite(sums[1]) ? sums[0] + sums[1] : sums[0];
}

/* Takes what the device can give, and runs so few threads that each has a fair share of it. */
static void open_arena(struct plan *plan) {
  enum { SHARE = 64 << 10, MOST_THREADS = 1 << 16 };
  size_t bytes = arena_bytes();
  while (bytes > LARGEST_SPARE && !(plan->status = driver->allocate(bytes))) bytes /= 2;
  plan->threads = whole_blocks(least(plan->threads, least(bytes / SHARE + 1, MOST_THREADS)));
  const size_t head = arena_head_bytes(plan->kernel, plan->threads);
  if (bytes <= LARGEST_SPARE) plan->status = allocate(bytes += head);
  struct arena *arena = calloc(1, head);
  if (!arena) fail("out of memory");
  *arena = (struct arena){.size = bytes / ARENA_UNIT, .used = head / ARENA_UNIT};
  driver->write(plan->status, 0, arena, head), free(arena);
}

static double run_on_device(const struct kernel *kernel, bool is_wide, int64_t count, const struct argument *arguments, int32_t *status) {
  struct route routes[kernel->count + 1];
  struct plan plan = {kernel, is_wide ? &kernel->wide : &kernel->plain, .arguments = arguments, routes, count};
  plan_routes(&plan);
  plan.threads = whole_blocks(least(least(count, plan.chunk_size), device->threads));
  if (!device->status) {
    for (int i = 0; i < 2; i++) device->partials[i] = allocate_zeros(device->threads * 2 * sizeof(double));
    device->status = allocate_zeros(sizeof *status);
  }
  treat_doubles(&plan, CLEAR_WIDE);
  for (int64_t chunk = 0; chunk < plan.chunks; chunk++) {
    copy_in(&plan, chunk);
    if (chunk > 0) driver->wait();
    else if (kernel->tapes) open_arena(&plan);
    else plan.status = device->status;
    launch(&plan, chunk);
    if (chunk > 0) copy_out(&plan, chunk - 1);
  }
  treat_doubles(&plan, ADD_WIDE);
  double sum = kernel->sum_size ? finish_sum(&plan) : (driver->wait(), 0);
  copy_out(&plan, plan.chunks - 1);
  if (kernel->stops) driver->read(status, plan.status, 0, sizeof *status);
  if (kernel->tapes) driver->release(plan.status);
  for (int i = 0; i < kernel->count; i++) give_back(routes[i].buffers[0]), give_back(routes[i].buffers[1]), give_back(routes[i].wide);
  return sum;
}
