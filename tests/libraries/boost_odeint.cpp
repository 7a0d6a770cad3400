// An adaptive stepper rejects steps and takes its step size from the state, so the step size is active too.
// The equations have a closed form, which the integrator meets to its tolerance.
#include "case.h"
#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_runge_kutta_dopri5.hpp>
#include <vector>

namespace odeint = boost::numeric::odeint;
using State = std::vector<double>;

// x: the amplitude, the frequency and the final time of an oscillator.
static double f(const double *x) {
  State state = {x[0], 0};
  auto oscillator = [&](const State &y, State &rate, double) {
    rate[0] = y[1];
    rate[1] = -x[1] * x[1] * y[0];
  };
  auto stepper = odeint::make_controlled(1e-12, 1e-12, odeint::runge_kutta_dopri5<State>());
  odeint::integrate_adaptive(stepper, oscillator, state, 0.0, x[2], 1.0);
  return state[0];
}
CASE(3, AT(1.5, 0.8, 2.5), GRADIENT(cos(2.0), -1.5 * 2.5 * sin(2.0), -1.5 * 0.8 * sin(2.0)), TOLERANCE(1e-8))
