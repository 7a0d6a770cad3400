/* Three kernels of ../gradients, whose functions are static there. */
#define CALL(...) 0
#define evaluate evaluate_ode
#define input input_ode
#include "kernels/ode.c"
#undef evaluate
#undef input
#define evaluate evaluate_heat
#define input input_heat
#include "kernels/heat.c"
#undef evaluate
#undef input
#include "kernels/lse.c"

double ode_energy(const double *start, const double *forcing, int n, int steps, double dt) {
  return ode(start, forcing, n, steps, dt);
}
double heat_misfit(const double *start, const double *material, const double *target, int n, int steps, double dt) {
  return heat(start, material, target, n, steps, dt);
}
double log_sum_exp(const double *x, int n) { return lse(x, n); }
