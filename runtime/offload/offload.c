/* The entry points of offloading: the choice of a back end, and the checks that hold for all of them. */
#define _GNU_SOURCE
#include "pipeline.h"
#include "threads.h"

#define ENTRY __attribute__((weak, visibility("hidden")))

static const char *const NAMES[BACK_ENDS] = {"cuda", "hip", "opencl", "cpu"};

static void lock(const char *position) {
  pthread_mutex_lock(&__adcc_offloading_lock_1);
  state.position = position;
}

static void unlock(void) { pthread_mutex_unlock(&__adcc_offloading_lock_1); }

static const char *try_back_end(enum back_end wanted, bool is_asked_for) {
  enum back_end previous = state.chosen;
  state.chosen = wanted;
  if (wanted != CPU && !device->is_open) {
    device->threads = 1024 * BLOCK, device->indices = INT64_MAX;
    const char *why = driver->open(is_asked_for);
    if (why) return state.chosen = previous, why;
    device->is_open = true;
  }
  state.has_chosen = true, state.is_forced = is_asked_for, state.last = wanted;
  return NULL;
}

static const char *force(const char *name) {
  for (enum back_end each = 0; each < BACK_ENDS; each++)
    if (strcmp(name, NAMES[each]) == 0) return try_back_end(each, true);
  return "the back ends are cuda, hip, opencl and cpu";
}

/* Takes the lock, and readies the device for the calling thread. */
static void begin(const char *position) {
  lock(position);
  const char *name = state.has_chosen ? NULL : getenv("ADCC_DEVICE"), *why = name && *name ? force(name) : NULL;
  if (why) fail("cannot use ADCC_DEVICE=%s: %s", name, why);
  for (enum back_end each = 0; !state.has_chosen; each++) try_back_end(each, false);
  if (state.chosen != CPU) driver->enter();
}

static void end(void) {
  if (state.chosen != CPU) driver->leave();
  unlock();
}

ENTRY const char *ad_device_use(const char *name) {
  lock(NULL);
  bool changes = !state.has_chosen || strcmp(name, NAMES[state.chosen]) != 0;
  const char *why = changes && state.residents ? "memory is still kept on the device; release it first" : force(name);
  unlock();
  return why;
}

ENTRY const char *ad_device_name(void) {
  begin(NULL);
  const char *name = NAMES[state.last];
  end();
  return name;
}

ENTRY const char *ad_device_model(void) {
  begin(NULL);
  const char *model = state.last == CPU ? "CPU threads" : state.devices[state.last].model;
  end();
  return model;
}

ENTRY void ad_device_keep(const void *start, size_t bytes) {
  if (!bytes) return;
  begin(NULL);
  struct resident *kept = resident_at(start, bytes);
  if (!kept) {
    if (!(kept = malloc(sizeof *kept))) fail("out of memory");
    *kept = (struct resident){state.residents, (char *)start, bytes, state.chosen == CPU ? NULL : allocate(SKEW(start) + bytes), false};
    state.residents = kept;
  }
  if (kept->memory) driver->write(kept->memory, offset_in(kept, start), start, bytes);
  kept->is_newer_on_device &= bytes < kept->bytes;
  end();
}

static void with_resident(const void *start, void (*action)(struct resident *)) {
  begin(NULL);
  struct resident *kept = resident_at(start, 1);
  if (kept) action(kept);
  end();
}

ENTRY void ad_device_fetch(const void *start) { with_resident(start, fetch); }
ENTRY void ad_device_release(const void *start) { with_resident(start, forget); }

static void check_arguments(const struct kernel *kernel, int64_t count, const struct argument *arguments) {
  if (count > kernel->most_indices) fail("%lld indices are too many for the type of the function's index", (long long)count);
  for (int i = 0; i < kernel->count; i++) {
    const struct parameter *use = &kernel->parameters[i];
    if (use->size) continue;
    long long needed = use->certain_end ? (count - 1) * use->stride + use->certain_end : 0, given = arguments[i].bytes;
    if (needed > given) fail("marked array %d has %lld bytes, but the function touches %lld", (int)use->number, given, needed);
    for (int j = 0; j < i; j++) {
      const struct parameter *other = &kernel->parameters[j];
      if (other->size || !((use->flags | other->flags) & WRITTEN)) continue;
      if (!overlap(arguments[i].value, given, arguments[j].value, arguments[j].bytes)) continue;
      if (arguments[i].value != arguments[j].value || !share_only_own_bytes(use, other))
        fail("marked arrays %d and %d overlap, and one is written; pass that memory once", (int)other->number, (int)use->number);
    }
  }
}

/* Returns why the device cannot run a version, or null. */
static const char *load(const struct kernel *kernel, struct version *version) {
  struct image *image = &version->images[state.chosen];
  const char *why = image->loaded ? NULL : image->why_missing ?: driver->load(image);
  if (!why && !version->loaded[state.chosen]) version->loaded[state.chosen] = driver->find(image->loaded, kernel->name);
  return why;
}

/* A device that was not asked for gives way to the CPU. */
static bool can_run_on_device(struct kernel *kernel) {
  if (state.chosen == CPU || kernel->has_warned >> state.chosen & !state.is_forced) return false;
  const char *why = load(kernel, &kernel->plain);
  if (why && state.is_forced) fail("cannot run on %s: %s", NAMES[state.chosen], why);
  if (why) fprintf(stderr, "%s: warning: this runs on the CPU, not on %s: %s\n", kernel->position, device->model, why);
  if (why) return kernel->has_warned |= 1 << state.chosen, false;
  return true;
}

/* Doubles are not worth their time for a large array that few indices add to, and some devices have none. */
static bool should_widen(struct kernel *kernel, int64_t count, const struct argument *arguments) {
  int64_t bytes = 0;
  for (int i = 0; i < kernel->count; i++) bytes += is_widened(&kernel->parameters[i]) * gathered_bytes(&kernel->parameters[i], &arguments[i]);
  if (!kernel->wide.on_cpu || bytes / 256 > greatest(count, 1024)) return false;
  if (state.last == CPU) return true;
  if (load(kernel, &kernel->wide)) kernel->wide.images[state.chosen].why_missing = "it was tried";
  return kernel->wide.loaded[state.chosen];
}

/* Around a run on the CPU, the host's memory stands in for the kept copies. */
static void exchange_residents(const struct kernel *kernel, const struct argument *arguments, bool has_run) {
  for (int i = 0; i < kernel->count; i++) {
    struct resident *kept = kernel->parameters[i].size ? NULL : resident_at(arguments[i].value, arguments[i].bytes);
    if (!kept || !kept->memory) continue;
    if (!has_run) fetch(kept);
    else if (kernel->parameters[i].flags & WRITTEN) driver->write(kept->memory, SKEW(kept->start), kept->start, kept->bytes);
  }
}

ENTRY double __adcc_offload_2(struct kernel *kernel, int64_t count, const struct argument *arguments) {
  if (count <= 0) return 0;
  int32_t status = 0;
  double sum;
  begin(kernel->position);
  check_arguments(kernel, count, arguments);
  state.last = can_run_on_device(kernel) ? state.chosen : CPU;
  const bool is_wide = should_widen(kernel, count, arguments);
  if (state.last != CPU) {
    sum = run_on_device(kernel, is_wide, count, arguments, &status);
  } else {
    exchange_residents(kernel, arguments, false);
    end();
    sum = run_on_threads(kernel, is_wide, count, arguments, &status);
    begin(kernel->position);
    exchange_residents(kernel, arguments, true);
  }
  end();
  if (status) STOP("%s", kernel->stops[status - 1]);
  return sum;
}
