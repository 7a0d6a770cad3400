#!/usr/bin/env bash
# A tie whose slope cannot be found stops every kind of request, with its place, its values and the remedies.
source "$(dirname "$0")/../script.bash"

cat > jump.c <<'END'
#include <ad.h>
#include <stdio.h>
#include <stdlib.h>
static volatile int count = 3;
static double unit(double x) {
  return x == 2.5 ? 0 : 1 / (x - 2.5);
}
static double scalar(double x) { return x + unit(x); }
static double total(const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += x[i] + unit(x[i]);
  return sum;
}
static void each(const double *x, double *y) {
  for (int i = 0; i < count; i++) y[i] = x[i] + unit(x[i]);
}
static float single(const float *x) { return x[count - 1] + unit(x[count - 1]); }
#ifdef ACCEPTED
AD_ACCEPT_TIES(ACCEPTED);
#endif
int main(int, char **words) {
  double x[] = {1.5, 3.5, 2.5}, dx[] = {0, 0, 1}, y[3], matrix[9] = {0}, slope = 0;
  float small[] = {1.5, 3.5, 2.5}, dsmall[3] = {0};
  ad_pullback *record;
  switch (atoi(words[1])) {
  case 0: slope = __ad_forward(total, AD_WRT(x, dx)); break;
  case 1: __ad_reverse(total, AD_WRT(x, dx)), slope = dx[2] - 1; break;
  case 2: __ad_reverse(scalar, AD_WRT(x[2], &slope)); break;
  case 3: __ad_reverse(single, AD_WRT(small, dsmall)), slope = dsmall[2]; break;
  case 4: __ad_jacobian(matrix, each, AD_IN(x, 3), AD_OUT(y, 3)), slope = matrix[8]; break;
  case 5: __ad_hessian(matrix, total, AD_IN(x, 3)), slope = 1 + matrix[8]; break;
  case 6: dx[0] = 1, dx[2] = 0, slope = 1 + __ad_forward(total, AD_WRT(x, dx)); break;
  case 7: __ad_record(&record, total, AD_WRT(x, dx)), ad_pull_back(record, 1), slope = dx[2] - 1; break;
  }
  printf("%g\n", slope);
}
END
for level in -O0 -O2; do
  adcc -std=c23 $level jump.c -o jump
  for request in 0 1 2 3 4 5 7; do
    refuses '^jump.c:6:12: error: a tie .* .==. compares 2.5 and 2.5' ./jump $request
    contains 'jump.c:[0-9:]* note: the derivative is requested here' errors.txt
    contains 'AD_ACCEPT_TIES.*--ad-accept-ties' errors.txt
  done
  # This direction does not move the tie.
  prints 1 ./jump 6
done

expect_slopes() {
  for request in "$@"; do prints 1 ./jump "$request"; done
}
for accepted in -DACCEPTED=unit --ad-accept-ties; do
  adcc -std=c23 -O2 $accepted jump.c -o jump
  expect_slopes 0 1 2 3 4 5 7
done
adcc -std=c23 -O2 -DACCEPTED=total jump.c -o jump
expect_slopes 0 1 5
refuses 'a tie' ./jump 2

cat > jump.f90 <<'END'
module model
contains
  subroutine total(x, y)
    real(8) :: x(:), y
    y = sum(x) + sum(merge(0d0, 1d0, x == 0))
  end subroutine
end module
program main
  use ad
  use model
  real(8) :: x(3) = [1, 2, 0], dx(3) = 0, y, dy = 1
#ifdef ACCEPTED
  call ad_accept_ties(total)
#endif
  call ad_reverse(total, ad_wrt, x, dx, ad_wrt, y, dy)
  if (any(dx /= 1)) error stop 'wrong'
end program
END
adfc -O2 -cpp jump.f90 -o jump
refuses 'jump.f90:5:.*error: a tie' ./jump
contains 'call ad_accept_ties' errors.txt
adfc -O2 -cpp -DACCEPTED jump.f90 -o jump
./jump
