// The function only copies marked structs, so nothing but their declared types tells which bytes are reals.
#include "case.h"

struct body { int id; float mass; double position; };

static void assign(struct body *to, const struct body *from) { *to = *from; }
static void copy(void *to, const void *from, size_t size) { memcpy(to, from, size); }

int main(void) {
  struct body from = {1, 2, 3}, to, dfrom = {0, 1, 1}, dto = {0, 5, 7};
  __ad_reverse(assign, AD_WRT(&to, &dto), AD_WRT(&from, &dfrom));
  EXPECT(dfrom.mass, 6); EXPECT(dfrom.position, 8); EXPECT(dto.mass, 0); EXPECT(dto.position, 0);
  double x[2] = {1, 2}, y[2], dx[2] = {1, 1}, dy[2] = {3, 4};
  __ad_reverse(copy, AD_WRT(y, dy), AD_WRT(x, dx), sizeof x);
  EXPECT(dx[0], 4); EXPECT(dx[1], 5); EXPECT(dy[1], 0);
  return failures != 0;
}
