/* The device's memory: spare buffers, and the copies that stay between calls. */
#pragma once
#include "cuda_and_hip.h"
#include "opencl.h"

#define driver (state.chosen == OPENCL ? &cl_driver : &gpu_driver)
#define device (&state.devices[state.chosen])

/* Arrays travel in chunks of about this size. Buffers for them are kept, since allocating stalls a device. */
enum { CHUNK_BYTES = 4 << 20, LARGEST_SPARE = 2 * CHUNK_BYTES };

static void drop_spares(void) {
  for (struct buffer *spare = device->spares; spare < device->spares + LENGTH(device->spares); spare++)
    if (spare->memory) driver->release(spare->memory), *spare = (struct buffer){0};
}

static void *allocate(size_t bytes) {
  void *memory = driver->allocate(bytes);
  if (!memory) drop_spares(), memory = driver->allocate(bytes);
  if (!memory) fail("%s is out of memory: %zu more bytes do not fit", device->model, bytes);
  return memory;
}

static struct buffer borrow(size_t bytes) {
  if (bytes > LARGEST_SPARE) return (struct buffer){allocate(bytes), bytes};
  size_t size = 4096;
  while (size < bytes) size *= 2;
  for (struct buffer *spare = device->spares; spare < device->spares + LENGTH(device->spares); spare++)
    if (spare->bytes == size) {
      struct buffer found = *spare;
      return *spare = (struct buffer){0}, found;
    }
  return (struct buffer){allocate(size), size};
}

static void give_back(struct buffer buffer) {
  if (!buffer.memory) return;
  for (size_t i = 0; buffer.bytes <= LARGEST_SPARE && i < LENGTH(device->spares); i++)
    if (!device->spares[i].memory) return (void)(device->spares[i] = buffer);
  driver->release(buffer.memory);
}

static void *allocate_zeros(size_t bytes) {
  void *zeros = calloc(1, bytes), *memory = allocate(bytes);
  if (!zeros) fail("out of memory");
  driver->write(memory, 0, zeros, bytes);
  free(zeros);
  return memory;
}

static bool overlap(const char *one, size_t one_bytes, const char *other, size_t other_bytes) {
  return one_bytes && other_bytes && ((uintptr_t)one - (uintptr_t)other < other_bytes || (uintptr_t)other - (uintptr_t)one < one_bytes);
}

/* The kept memory that holds these bytes, if any does. */
static struct resident *resident_at(const char *start, size_t bytes) {
  for (struct resident *kept = state.residents; kept; kept = kept->next) {
    if (!overlap(start, bytes, kept->start, kept->bytes)) continue;
    if (start < kept->start || start + bytes > kept->start + kept->bytes)
      fail("an array lies only partly in memory that ad_device_keep was given");
    return kept;
  }
  return NULL;
}

static int64_t offset_in(const struct resident *kept, const char *address) { return SKEW(kept->start) + (address - kept->start); }

static void fetch(struct resident *kept) {
  if (kept->is_newer_on_device) driver->read(kept->start, kept->memory, SKEW(kept->start), kept->bytes);
  kept->is_newer_on_device = false;
}

static void forget(struct resident *kept) {
  fetch(kept);
  if (kept->memory) driver->release(kept->memory);
  struct resident **link = &state.residents;
  while (*link != kept) link = &(*link)->next;
  *link = kept->next;
  free(kept);
}
