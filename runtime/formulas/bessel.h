/* Bessel functions at the argument 0, and at the round points where the sums of libstdc++ lose slopes. */

typedef void bessel(real *y, real order, real x);

/* The sum of q^k / (k! b (b + 1) ... (b + k - 1)), for |q| <= 1/4. */
static real series(real b, real q) {
  real sum = 1;
  for (int k = 12; k > 0; k--) sum = 1 + sum * q / (k * (b + (k - 1)));
  return sum;
}

/* A spherical function of either kind, as the Taylor series that its differential equation gives. The body's continued
 * fraction ends at once, with a term that is 0 but for rounding, which looks like a tie. */
HELPER void spherical(void body(real *, unsigned, real), real *y, unsigned n, real x) {
  enum { TERMS = 7 };
  real at = ad_stop(x), next, terms[2 + TERMS] = {0}, *c = terms + 2, sum = 0;
  body(y, n, at), body(&next, n + 1, at);
  c[0] = *y, c[1] = n / at * *y - next;
  for (int k = 0; k + 2 < TERMS; k++) {
    real own = k * (k + 1) + at * at - (real)n * (n + 1);
    c[k + 2] = -(2 * at * ((k + 1) * (k + 1) * c[k + 1] + c[k - 1]) + own * c[k] + c[k - 2]) / (at * at * (k + 1) * (k + 2));
  }
  for (int k = TERMS - 1; k >= 0; k--) sum = sum * (x - at) + c[k];
  is_like(y, sum);
}

FORMULA(sph_neumann, unsigned n, real x) { ad_stop(x) > 1 ? spherical(body, y, n, x) : body(y, n, x); }

/* The body divides by x, so its slopes cancel near 0 as well. */
FORMULA(sph_bessel, unsigned n, real x) {
  if (ad_stop(x) > 1) return spherical(body, y, n, x);
  body(y, n, ad_stop(x));
  real first = 1;
  for (unsigned k = 1; k <= n; k++) first *= x / (2 * k + 1);
  is_like(y, first * series(n + (real)1.5, -x * x / 4));
}

static bool is_round(real x) { return 8 * x == floor(8 * x); }

/* From x = 2 on, the body sums continued fractions. At half an odd order one of them ends at once, with a term that is 0
 * while its slope is not. That of J and Y can meet a denominator of 0 at any round point, and puts a constant there.
 * `sign` is -1 for those two, 1 for I and 0 for K. */
static bool is_degenerate(real order, real x, int sign) {
  order = ad_stop(order);
  return order - floor(order) == (real)0.5 || (sign < 0 && is_round(order) && is_round(ad_stop(x)));
}

/* At such a point, eight orders nearby interpolate the function and its slopes to about 1e-12. */
HELPER real regular(bessel body, real order, real x, int sign) {
  static const real weights[] = {-1 / 70.0L, 8 / 70.0L, -28 / 70.0L, 56 / 70.0L};
  bool is_plain = !is_degenerate(order, x, sign);
  real sum = 0, value;
  for (int k = 0; k < (is_plain ? 1 : 8); k++) {
    body(&value, is_plain ? order : order + (real)((k % 2 ? 1 : -1) * (4 - k / 2)) / 128, x);
    sum += is_plain ? value : weights[k / 2] * value;
  }
  return sum;
}

HELPER void any_kind(bessel body, real *y, real order, real x, bool is_fraction, int sign) {
  /* All but K start from order / x, or from a constant if that is 0. The next two orders give the same function. */
  bool is_lowest = sign && ad_stop(order) == 0;
  if (!is_fraction || !(is_lowest || is_degenerate(order, x, sign))) return body(y, order, x);
  body(y, ad_stop(order), ad_stop(x));
  real sum = 0;
  for (int k = is_lowest; k <= 2 * is_lowest; k++)
    sum += (k == 0 ? 1 : k == 1 ? 2 * (order + 1) / x : sign) * regular(body, order + k, x, sign);
  is_like(y, sum);
}

/* For a small x the body sums a series, whose first term is the exponential of a logarithm. */
HELPER void first_kind(bessel body, real *y, real order, real x, int sign) {
  if (ad_stop(x) != 0) return any_kind(body, y, order, x, ad_stop(x * x - 10 * (order + 1)) > -1, sign);
  body(y, ad_stop(order), ad_stop(x));
  is_like(y, pow(x / 2, order) / tgamma(order + 1) * series(order + 1, sign * x * x / 4));
}

FORMULA(bessel_j, real order, real x) { first_kind(body, y, order, x, -1); }
FORMULA(bessel_i, real order, real x) { first_kind(body, y, order, x, 1); }
FORMULA(bessel_y, real order, real x) { any_kind(body, y, order, x, ad_stop(x) >= 2, -1); }
FORMULA(bessel_k, real order, real x) { any_kind(body, y, order, x, ad_stop(x) >= 2, 0); }
