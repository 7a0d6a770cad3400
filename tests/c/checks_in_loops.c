// Checks leave a loop nest. One that fails must still do so at its own point, after the same side effects.
#include "case.h"

static int visited, limit = 100;

static void fail(int row, int column) {
  // The first index past the limit of 7 is 2 * 3 + 1, and the test of x comes before it in that iteration.
  _Exit(!(row == 2 && column == 1 && visited == 5) || failures);
}

static double sum(const double *x, int rows, int columns, int most) {
  double total = 0;
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++) {
      if (x[column] > 0) {
        if (column >= most) abort();
        total += x[column] * x[row], visited++;
      }
      if (!(total < 1e9)) abort();
      if (row * columns + column >= most) fail(row, column);
    }
  return total;
}

int main(void) {
  volatile int three = 3;
  double x[3] = {1, -2, 3}, dx[3] = {0};
  EXPECT(__ad_reverse(sum, AD_WRT(x, dx), three, three, limit), 8);
  EXPECT(dx[0], 6);
  EXPECT(dx[1], 4);
  EXPECT(dx[2], 6);
  EXPECT(visited, 6);
  visited = 0;
  __ad_reverse(sum, AD_WRT(x, dx), three, three, 7);
  return 1;
}
