#!/bin/bash
# ad.hpp works and raises no warning under any standard, and parses under plain clang and gcc.
. "$(dirname "$0")/../script.bash"

cat > uses.cpp <<'END'
#include <ad.hpp>
#include <stdio.h>
struct Pair {
  double a, b;
  double product(const double &by) const noexcept { return a * b * by; }
};
static Pair spread(double x, int n) { return {x * n, x * x}; }
static void square(const double *x, double &out) { out = x[0] * x[0]; }
int main() {
  Pair p = {2, 3}, dp = {0, 0};
  double x[1] = {4}, dx[1] = {0}, out = 0, seed = 1;
  double value = ad::reverse(&Pair::product, ad::wrt(p, dp), 2.0);
  ad::reverse(square, ad::wrt(x, dx), ad::wrt(out, seed));
  double slope = ad::forward([&](double t) { return t * out; }, ad::wrt(1.0, 2.0));
  printf("%g %g %g %g %g\n", value, dp.a, dx[0], slope, ad::forward(spread, ad::wrt(5.0, 1.0), 2).b);
}
END
# Without their pragma, the headers lose the silence that a system header enjoys.
cp -r "$tests/../c-headers" include
sed -i '/pragma GCC system_header/d' include/ad.hpp include/adcc/markers.hpp
strict='-Wall -Wextra -pedantic -Werror -Iinclude'

for standard in c++11 c++14 c++17 c++20 c++23; do
    gives '12 6 8 32 10' adcxx -std=$standard $strict uses.cpp
    for compiler in clang++-22 g++; do prints '' $compiler -std=$standard $strict -fsyntax-only uses.cpp; done
done
gives '12 6 8 32 10' adcxx -O2 -g -fno-exceptions -fno-rtti uses.cpp
