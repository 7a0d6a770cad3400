// Values are packed at odd offsets into a buffer of bytes and into a packed struct with bit-fields, and read back.
// needs-inlining
#include "case.h"

struct __attribute__((packed)) sample { char kind; double value; unsigned low : 3, high : 13; long double wide; };

NOINLINE static char *put(char *at, const void *data, size_t size) { return (char *)memcpy(at, data, size) + size; }
NOINLINE static const char *get(const char *at, void *data, size_t size) { return memcpy(data, at, size), at + size; }

static double f(const double *x) {
  char buffer[100], *end = buffer, count = 2;
  struct sample sent = {'s', x[0] * x[2], 5, 300, x[1] * x[1]}, received;
  end = put(put(put(end, &count, 1), x, 2 * sizeof *x), &sent, sizeof sent);
  double pair[2];
  const char *at = get(buffer, &count, 1);
  get(get(at, pair, count * sizeof *pair), &received, sizeof received);
  received.low++;
  return pair[0] * pair[1] * received.low + received.value * received.wide;
}
CASE(3, AT(0.7, -1.3, 0.4))
