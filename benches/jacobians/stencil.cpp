// The sparse Jacobian of a five-point stencil: how its cost grows, and how it compares with ADOL-C's.
#include "stencil.hpp"
#include "timing.h"
#include <ad.hpp>
#include <cstdio>
#include <numeric>
#include <vector>

int main() {
  std::puts("\n unknowns   function, ms   first Jacobian, ns an unknown   later ones / function");
  for (int side : {250, 500, 1000, 2000}) {
    const int n = side * side;
    std::vector<double> u(n), r(n);
    for (int k = 0; k < n; k++) u[k] = std::sin(0.001 * k);
    ad::sparse J;
    auto jacobian = [&] { ad::sparse_jacobian(J, bratu<double>, ad::in(u.data(), n), ad::out(r.data(), n), side); };
    double function = SECONDS(9, bratu(u.data(), r.data(), side));
    Times ours = {SECONDS(1, jacobian()), SECONDS(5, jacobian()), 0};
    std::printf("%9d %14.2f %31.0f %23.1f\n", n, 1e3 * function, 1e9 * ours.first / n, ours.later / function);
    if (side != 1000) continue;

    Times theirs = time_adolc(u.data(), side);
    std::printf("          ADOL-C takes %.1f times as long for the first, and %.1f times for later ones\n",
                theirs.first / ours.first, theirs.later / ours.later);
    double sum = std::accumulate(J.value, J.value + J.row_start[n], 0.0);
    if (!(std::fabs(sum - theirs.sum_of_entries) < 1e-6 * std::fabs(sum))) return std::puts("WRONG"), 1;
  }
}
