/* Riemann's zeta function. libstdc++ returns a constant at its trivial zeros, and at 0 ends its series too soon. */

/* The alternating series with Chebyshev weights, after P. Borwein. Each term gains a factor of 5.8, for s > -1/2. */
static real alternating_zeta(real s) {
  enum { TERMS = sizeof(real) > 4 ? 32 : 16 };
  real sum = 0, step = 1, weight = 0;
  for (int k = TERMS; k > 0; k--) {
    weight += step;
    sum += (k % 2 ? weight : -weight) * pow((real)k, -s);
    step *= (real)(k * (2 * k - 1)) / (2 * (TERMS + k - 1) * (TERMS - k + 1));
  }
  return sum / (weight + step) / -expm1((1 - s) * log((real)2));
}

FORMULA(zeta, real s) {
  body(y, ad_stop(s));
  if (ad_stop(s) > -0.5) return is_like(y, alternating_zeta(s));
  is_like(y, 2 * sin(PI / 2 * s) * tgamma(1 - s) * pow(2 * PI, s - 1) * alternating_zeta(1 - s));
}
