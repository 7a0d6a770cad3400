// All that the hardening flags replace, on buffers whose sizes only show at run time.
// opt: "-O1 -D_FORTIFY_SOURCE=2" "-O2 -D_FORTIFY_SOURCE=3"
#include "case.h"
#include <fcntl.h>
#include <stdarg.h>
#include <strings.h>
#include <unistd.h>

static volatile size_t count = 4;

static void spell(char *text, const char *format, ...) {
  va_list list;
  va_start(list, format), vsprintf(text, format, list), va_end(list);
}

static double f(const double *x) {
  size_t n = count, bytes = n / 2 * sizeof(double);
  struct { char text[16]; double value; } record = {"", x[0]};
  double *a = malloc(n * sizeof *a), b[4], c[4] = {x[0], x[1], x[1], x[0]};
  memcpy(mempcpy(a, x, bytes), x, bytes), memmove(a + 1, a, bytes), bcopy(a, b, 2 * bytes);
  memset(b, 0, bytes / 2), explicit_bzero(a + 3, bytes / 2), bzero(a, bytes / 2);
  strncpy(record.text, "abc", n), strncat(record.text, "d", n), stpcpy(record.text, "ef"), snprintf(record.text, n, "%zu", n);
  spell(record.text, "%zu", n);
  FILE *zeros = fopen("/dev/zero", "r");
  int file = open("/dev/zero", O_RDONLY);
  if (!fgets(record.text, n, zeros) || read(file, c, bytes) < 0 || fread(c + 3, sizeof *c, n / 4, zeros) != 1) abort();
  fclose(zeros), close(file), dprintf(1, "%s", record.text);
  double sum = record.value;
  for (size_t i = 0; i < n; i++) sum += (i + 1) * a[i] * a[i] + b[i] * x[1] + sin(c[i]);
  return free(a), sum;
}
CASE(2, AT(0.7, 0.4))
