/* How much memory a request may take: what ADCC_MEMORY says, or else half of what the process may use. */
#include "budget.h"
#include "sizes.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

OUTLINE size_t __adcc_asked_budget(void) {
  static size_t known = SIZE_MAX;
  size_t bytes = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (bytes != SIZE_MAX) return bytes;
  const char *text = getenv("ADCC_MEMORY");
  __atomic_store_n(&known, bytes = text && *text ? parse_size(text) : 0, __ATOMIC_RELAXED);
  if (text && *text && !bytes) __adcc_stop("adcc: error: " BAD_SIZE "\n");
  return bytes;
}

OUTLINE void __adcc_heed_asked_budget(struct context *c) { c->budget = c->tape_limit = __adcc_asked_budget() ?: c->budget; }

/* The least number in the files of this name, from a control group up to the root of its hierarchy. */
static size_t least_on_path(const char *mount, char *group, const char *name) {
  size_t limit = SIZE_MAX, found;
  for (char *end = group + strcspn(group, "\n"), path[PAGE]; end; end = strrchr(group, '/')) {
    *end = 0, snprintf(path, sizeof path, "/sys/fs/cgroup%s%s/%s", mount, group, name);
    FILE *file = fopen(path, "re");
    if (file && fscanf(file, "%zu", &found) == 1) limit = least(limit, found);
    if (file) fclose(file);
  }
  return limit;
}

static size_t physical_limit(void) {
  static size_t known;
  size_t limit = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (limit) return limit;
  limit = (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  FILE *groups = fopen("/proc/self/cgroup", "re");
  for (char line[PAGE / 2], *group; groups && fgets(line, sizeof line, groups);)
    if (!strncmp(line, "0::", 3)) limit = least(limit, least_on_path("", line + 3, "memory.max"));
    else if ((group = strstr(line, "memory:"))) limit = least(limit, least_on_path("/memory", group + 7, "memory.limit_in_bytes"));
  if (groups) fclose(groups);
  return __atomic_store_n(&known, limit, __ATOMIC_RELAXED), limit;
}

OUTLINE size_t __adcc_default_budget(size_t tape) {
  int error = errno;
  size_t limits[] = {limit_of(RLIMIT_AS), physical_limit(), limit_of(RLIMIT_DATA)}, pages[3] = {0};
  size_t budget = least(least(limits[0], limits[1]), limits[2]) / 2;
  /* The program's own data may take much of that. */
  FILE *usage = tape > budget / 16 ? fopen("/proc/self/statm", "re") : NULL;
  bool is_known = usage && fscanf(usage, "%zu %zu %*u %*u %*u %zu", pages, pages + 1, pages + 2) == 3;
  for (int i = 0; is_known && i < 3; i++)
    budget = least(budget, tape + (limits[i] - least(limits[i], pages[i] * sysconf(_SC_PAGESIZE))) / 4 * 3);
  if (usage) fclose(usage);
  return errno = error, budget;
}
