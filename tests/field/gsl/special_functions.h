// The calls of special functions that two jobs share.
#pragma once
#include <gsl/gsl_sf.h>

// s is positive, u lies between 0 and 1, and a and b are orders or parameters.
#define FUNCTIONS(F)                                                                                                   \
  F(airy_Ai, s, FULL) F(airy_Ai, -s, FULL) F(airy_Bi, s, FULL) F(airy_Ai_deriv, -s, FULL) F(airy_Bi_deriv, s, FULL)    \
  F(bessel_J0, s) F(bessel_J1, s) F(bessel_Jn, 4, s) F(bessel_Y0, s) F(bessel_Y1, s) F(bessel_Yn, 3, s)                \
  F(bessel_I0, s) F(bessel_I1, s) F(bessel_In, 3, s) F(bessel_K0, s) F(bessel_K1, s) F(bessel_Kn, 3, s)                \
  F(bessel_jl, 5, s) F(bessel_yl, 4, s) F(bessel_il_scaled, 4, s) F(bessel_kl_scaled, 3, s)                            \
  F(bessel_Jnu, a, s) F(bessel_Ynu, a, s) F(bessel_Inu, a, s) F(bessel_Knu, a, s)                                      \
  F(clausen, s) F(hydrogenicR, 3, 1, a, s) F(dawson, s) F(debye_1, s) F(debye_3, s) F(dilog, s) F(dilog, -s)           \
  F(ellint_Kcomp, u, FULL) F(ellint_Ecomp, u, FULL) F(ellint_F, s, u, FULL) F(ellint_E, s, u, FULL)                    \
  F(ellint_P, s, u, a, FULL) F(ellint_RJ, s, u, a, b, FULL)                                                            \
  F(erf, 3 * u) F(erfc, s) F(log_erfc, s) F(hazard, s) F(exprel, s) F(exprel_n, 4, s)                                  \
  F(expint_E1, s) F(expint_En, 3, s) F(expint_Ei, s) F(Shi, s) F(Chi, s) F(Si, s) F(Ci, s) F(atanint, s)               \
  F(fermi_dirac_1, s) F(fermi_dirac_half, s) F(fermi_dirac_3half, -s) F(fermi_dirac_int, 4, s)                         \
  F(gamma, s) F(gamma, -s) F(lngamma, s) F(gammastar, s) F(gammainv, s) F(poch, a, s) F(beta, a, s) F(lnbeta, a, s)    \
  F(gamma_inc, a, s) F(gamma_inc_Q, a, s) F(gamma_inc_P, s, a) F(beta_inc, a, b, u)                                    \
  F(psi, s) F(psi_1, s) F(psi_n, 3, s) F(zeta, s) F(zeta, -s) F(hzeta, 1 + a, s) F(eta, s)                             \
  F(gegenpoly_n, 5, a, u) F(hermite, 6, s) F(hermite_func, 6, s) F(laguerre_n, 5, a, s)                                \
  F(legendre_Pl, 7, u) F(legendre_Ql, 3, u) F(legendre_Plm, 6, 2, u) F(legendre_sphPlm, 6, 2, u)                       \
  F(conicalP_0, a, s) F(legendre_H3d, 3, a, s)                                                                         \
  F(hyperg_0F1, a, s) F(hyperg_1F1, a, b, s) F(hyperg_1F1, a, b, -s) F(hyperg_U, a, b, s) F(hyperg_2F1, a, b, s, u)    \
  F(lambert_W0, s) F(lambert_Wm1, -u / 3) F(synchrotron_1, s) F(transport_3, s)                                        \
  F(sin, s) F(cos, s) F(sinc, s) F(lnsinh, s) F(lncosh, s) F(log_1plusx_mx, u) F(hypot, a, s)
#define FULL GSL_PREC_DOUBLE
