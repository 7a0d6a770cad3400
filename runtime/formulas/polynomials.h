/* Orthogonal polynomials at the ends of their intervals, where libstdc++ returns a constant or takes a root of 0. */

static bool is_end(real x) { return fabs(ad_stop(x)) == 1; }

/* The m-th derivative of Legendre's polynomial of degree l. */
static real legendre(unsigned l, unsigned m, real x) {
  real before = 0, p = m <= l;
  for (unsigned k = 1; k <= m && k <= l; k++) p *= 2 * k - 1;
  for (unsigned k = m; k < l; k++) {
    real next = ((2 * k + 1) * x * p - (k + m) * before) / (k + 1 - m);
    before = p, p = next;
  }
  return p;
}

FORMULA(legendre, unsigned l, real x) {
  if (!is_end(x)) return body(y, l, x);
  body(y, l, ad_stop(x));
  is_like(y, legendre(l, 0, x));
}

FORMULA(assoc_legendre, unsigned l, unsigned m, real x, real phase) {
  if (!is_end(x)) return body(y, l, m, x, phase);
  body(y, l, m, ad_stop(x), phase);
  is_like(y, (m % 2 ? phase : 1) * pow((1 - x) * (1 + x), (real)m / 2) * legendre(l, m, x));
}

/* The body goes by the cosine, which has lost the angle's digits well before the pole. */
FORMULA(sph_legendre, unsigned l, unsigned m, real angle) {
  real x = cos(angle), sine = sin(angle);
  if (m > l || fabs(ad_stop(x)) < (real)0.99) return body(y, l, m, angle);
  body(y, l, m, ad_stop(angle));
  if (ad_stop(sine) < 0) sine = -sine;
  real before = 0, p = 1 / sqrt(4 * PI), ratio = 1;
  for (unsigned k = 1; k <= m; k++) p *= -sqrt(1 + (real)0.5 / k) * sine;
  for (unsigned k = m + 1; k <= l; k++) {
    real next = x * p - before / ratio;
    ratio = sqrt((4 * (real)k * k - 1) / ((real)(k - m) * (k + m)));
    before = p, p = ratio * next;
  }
  is_like(y, p);
}

FORMULA(laguerre, unsigned n, unsigned m, real x) {
  if (ad_stop(x) != 0) return body(y, n, m, x);
  body(y, n, m, ad_stop(x));
  real before = 0, p = 1;
  for (unsigned k = 0; k < n; k++) {
    real next = ((2 * k + 1 + m - x) * p - (k + m) * before) / (k + 1);
    before = p, p = next;
  }
  is_like(y, p);
}
