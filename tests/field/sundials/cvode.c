// A chain of reactions, by CVODE's BDF method with Newton's iteration and a dense solver.
#include "job.h"
#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <stdlib.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

enum { SPECIES = 3, RATES = 3 };
const int inputs = RATES + SPECIES, outputs = SPECIES;

void start(double *x) {
  for (int i = 0; i < inputs; i++) x[i] = 1 + x[i] / 4;
}

static int react(double time, N_Vector state, N_Vector change, void *rates) {
  const double *k = rates, *c = N_VGetArrayPointer(state);
  double *d = N_VGetArrayPointer(change), flows[] = {k[0] * c[0], 5 * k[1] * c[1] * c[2], 3 * k[2] * c[1] * c[1]};
  d[0] = flows[1] - flows[0], d[1] = flows[0] - flows[1] - flows[2], d[2] = flows[2];
  return 0;
}

// Differences see the steps change with the inputs, so the solution must be more accurate than they are.
void evaluate(const double *x, double *y) {
  SUNContext context;
  if (SUNContext_Create(NULL, &context)) abort();
  N_Vector state = N_VNew_Serial(SPECIES, context);
  for (int i = 0; i < SPECIES; i++) NV_Ith_S(state, i) = x[RATES + i];
  SUNMatrix jacobian = SUNDenseMatrix(SPECIES, SPECIES, context);
  SUNLinearSolver solver = SUNLinSol_Dense(state, jacobian, context);
  void *cvode = CVodeCreate(CV_BDF, context);
  double reached;
  if (CVodeInit(cvode, react, 0, state) || CVodeSStolerances(cvode, 1e-13, 1e-14) ||
      CVodeSetUserData(cvode, (void *)x) || CVodeSetLinearSolver(cvode, solver, jacobian) ||
      CVodeSetMaxNumSteps(cvode, 10000) || CVode(cvode, 0.5, state, &reached, CV_NORMAL))
    abort();
  for (int i = 0; i < SPECIES; i++) y[i] = NV_Ith_S(state, i);
  CVodeFree(&cvode), SUNLinSolFree(solver), SUNMatDestroy(jacobian), N_VDestroy(state), SUNContext_Free(&context);
}
