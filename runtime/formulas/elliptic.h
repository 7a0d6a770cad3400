/* Incomplete elliptic integrals. At a right angle the body takes the root of a squared cosine, and loses curvature. */

/* The integral of (1 - k^2 sin^2)^power / (1 - nu sin^2) from the value of `angle` to `angle`. It is 0, and Gauss's three
 * points give its derivatives up to the sixth. */
static real last_stretch(real k, real nu, real angle, real power) {
  real start = ad_stop(angle), half = (angle - start) / 2, sum = 0;
  for (int point = -1; point <= 1; point++) {
    real sine = sin(start + half * (1 + point * sqrt((real)3 / 5)));
    sum += (point ? 5 : 8) * pow((1 - k * sine) * (1 + k * sine), power) / (1 - nu * sine * sine);
  }
  return half * sum / 9;
}

FORMULA(ellint_1, real k, real angle) { body(y, k, ad_stop(angle)), is_like(y, *y + last_stretch(k, 0, angle, -0.5)); }
FORMULA(ellint_2, real k, real angle) { body(y, k, ad_stop(angle)), is_like(y, *y + last_stretch(k, 0, angle, 0.5)); }

FORMULA(ellint_3, real k, real nu, real angle) {
  body(y, k, nu, ad_stop(angle));
  is_like(y, *y + last_stretch(k, nu, angle, -0.5));
}
