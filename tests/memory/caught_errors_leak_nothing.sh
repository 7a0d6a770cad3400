#!/bin/bash
# An error that leaves a request in its middle frees the tape and the shadows. Outside ad_try it still stops the program.
. "$(dirname "$0")/../script.bash"

echo 'double foreign(double x) { return x; }' > foreign.c
gcc -c foreign.c
cat > main.cpp <<'END'
#include <ad.hpp>
#include <cstdio>
#include <vector>
extern "C" double foreign(double);
static double own(double x) { return x; }
static double (*volatile last)(double), work[5000];

static double f(const double *x) {
  work[0] = *x;
  for (int i = 1; i < 5000; i++) work[i] = work[i - 1] * work[(i - 1) / 2];
  return last(work[4999] > 0 ? work[1] : 0);
}

int main(int count, char **) {
  double x = 1, dx = 0;
  std::vector<double> v(3), too_short(2);
  auto whole = [&] { ad::reverse(f, ad::wrt(&x, &dx)); };
  auto split = [&] { ad::record(f, ad::wrt(&x, &dx))(); };
  auto misfit = [&] { ad::reverse([](const std::vector<double> &v) { return v[2]; }, ad::wrt(v, too_short)); };
  int caught = 0;
  last = foreign;
  for (int i = 0; i < 3; i++) caught += !!ad::attempt(whole) + !!ad::attempt(split) + !!ad::attempt(misfit);
  if (count > 1) whole();
  last = own, dx = 0;
  caught += !!ad::attempt(whole) + !!ad::attempt(split);
  std::printf("%d %g\n", caught, dx);
}
END
adcxx -O2 main.cpp foreign.o -o main
prints '9 4' valgrind --quiet --leak-check=full --errors-for-leak-kinds=definite,indirect --show-leak-kinds=definite --error-exitcode=1 ./main
refuses 'main.cpp:11:.*error:' ./main outside
