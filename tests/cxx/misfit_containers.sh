#!/bin/bash
# A request that cannot fit a container to its use stops, and names the mark.
. "$(dirname "$0")/../script.bash"

cat > misfits.cpp <<'END'
#include <Eigen/Core>
#include <ad.hpp>
#include <map>
#include <vector>
using Rates = std::map<int, double>;
using Vector = std::vector<double>;
static double total(const Rates &p) { return p.at(1) + 10 * p.at(2) + 100 * p.at(3) + 1000 * p.at(4); }
static double last(const Vector &x) { return x.back(); }
static void residual(const Vector &x, Vector &y) { y = {x[0] * x[1], 3 * x[1]}; }
static double squares(const double *x) { return x[0] * x[0] + x[1] * x[1]; }
int main(int, char **words) {
  Rates rates{{1, 1}, {2, 2}, {3, 3}, {4, 4}}, backwards[1], alike[1] = {rates};
  for (int key = 4; key; key--) backwards[0][key] = 0;
  Vector x{1, 2}, too_short(1), empty, J;
  Eigen::Matrix2d basis = Eigen::Matrix2d::Ones();
  switch (*words[1]) {
  case 'a': ad::record(total, ad::wrt(rates, backwards[0]))(); break;
  case 'b': ad::record(last, ad::wrt(x, too_short))(); break;
  case 'c': ad::forward_lanes<1>(total, ad::lanes(rates, backwards)); break;
  case 'd': ad::jacobian(J, residual, ad::in(x), ad::out(empty)); break;
  case 'e': ad::hessian_vector(J, basis.row(0), squares, ad::in(x.data(), 2)); break;
  case 'f': (void)ad::in(basis.row(0)); break;
  case 'g': ad::hessian_vector(J, basis.col(0), squares, ad::in(x.data(), 2));
            std::printf("%g %g\n", J[1], ad::forward_lanes<1>(total, ad::lanes(rates, alike))[0]);
  }
}
END
adcxx -O1 -I/usr/include/eigen3 misfits.cpp -o misfits
refuses 'misfits.cpp:17:.*must be a copy of it' ./misfits a
refuses 'misfits.cpp:18:.*shorter than the container' ./misfits b
refuses 'misfits.cpp:19:.*must be a copy of it' ./misfits c
refuses 'misfits.cpp:20:.*changes the size of this container' ./misfits d
refuses 'misfits.cpp:21:.*or not contiguous' ./misfits e
refuses 'misfits.cpp:22:.*are not contiguous' ./misfits f
prints '2 4321' ./misfits g
