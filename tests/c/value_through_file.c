// An active value is written to a file and read back, where no derivative can follow it.
// may-refuse
#include "case.h"

static double f(const double *x) {
  double out = x[0] * x[1], in = 0;
  FILE *file = tmpfile();
  fwrite(&out, sizeof out, 1, file);
  rewind(file);
  if (fread(&in, sizeof in, 1, file) != 1) abort();
  fclose(file);
  return in * x[0];
}
CASE(2, AT(0.7, -1.3))
