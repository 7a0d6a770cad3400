// A rule for the includer's `square`, whose side effects differ from case to case.
static void square_forward(const double *a, const double *da, double *b, double *db) {
  square(a, b);
  *db = 2 * *a * *da;
}
static void square_reverse(const double *a, double *da, const double *b, double *db) { *da += 2 * *a * *db; }
static void square_rule(const double *a, double *b) {
  ad_apply(square, square_forward, square_reverse, AD_IN(a, 1), AD_OUT(b, 1));
}
AD_RULE(square, square_rule);
