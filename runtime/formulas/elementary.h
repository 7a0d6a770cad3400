/* Elementary functions, real and complex. */

/* Rust writes these with logarithms, which lose their slopes at 0 or far out. */
FORMULA(asinh, real x) { body(y, ad_stop(x)), is_like(y, asinh(x)); }
FORMULA(acosh, real x) { body(y, ad_stop(x)), is_like(y, acosh(x)); }
FORMULA(atanh, real x) { body(y, ad_stop(x)), is_like(y, atanh(x)); }

FORMULA(lerp, real a, real b, real t) {
  body(y, ad_stop(a), ad_stop(b), ad_stop(t));
  is_like(y, (1 - t) * a + t * b);
}

/* The body takes absolute values, which have no curvature at 0. */
FORMULA(hypot3, real a, real b, real c) {
  body(y, ad_stop(a), ad_stop(b), ad_stop(c));
  real length = ad_stop(*y);
  if (length == 0) return;
  a /= length, b /= length, c /= length;
  is_like(y, length * sqrt(a * a + b * b + c * c));
}

PRODUCTS(real, )

static bool is_origin(real re, real im) { return ad_stop(re) == 0 && ad_stop(im) == 0; }
static bool is_on_axis(real re, real im) { return ad_stop(re) == 0 || ad_stop(im) == 0; }

/* `y` is like (re + i im) ^ (a + i b). On the cut, the sign of `im` picks the side. */
static void is_like_power(real *y, real re, real im, real a, real b) {
  COMPLEX(real) power;
  if (is_origin(re, im)) {
    power = power_of_zero(PAIR(real, re, im), PAIR(real, a, b));
  } else {
    real radius = hypot(re, im), angle = atan2(im, re);
    real size = pow(radius, a) * exp(-b * angle), phase = a * angle + b * log(radius);
    power = PAIR(real, size * cos(phase), size * sin(phase));
  }
  is_like(y, RE(power)), is_like(y + 1, IM(power));
}

HELPER void root(void body(real *, real, real), real *y, real re, real im, real degree) {
  if (!is_on_axis(re, im)) return body(y, re, im);
  body(y, ad_stop(re), ad_stop(im));
  is_like_power(y, re, im, 1 / degree, 0);
}

FORMULA(square_root, real re, real im) { root(body, y, re, im, 2); }
FORMULA(cube_root, real re, real im) { root(body, y, re, im, 3); }

FORMULA(real_power, real re, real im, real a) {
  if (!is_origin(re, im) && ad_stop(a) != 0) return body(y, re, im, a);
  body(y, ad_stop(re), ad_stop(im), ad_stop(a));
  is_like_power(y, re, im, a, 0);
}

FORMULA(complex_power, real re, real im, real a, real b) {
  if (!is_origin(re, im) && !is_origin(a, b)) return body(y, re, im, a, b);
  body(y, ad_stop(re), ad_stop(im), ad_stop(a), ad_stop(b));
  is_like_power(y, re, im, a, b);
}

FORMULA(power_by_reference, const real *z, const real *a) {
  real re = z[0], im = z[1], power = *a;
  if (ad_stop(im) != 0) return body(y, z, a);
  body(y, (real[]){ad_stop(re), ad_stop(im)}, &(real){ad_stop(power)});
  is_like_power(y, re, im, power, 0);
}
