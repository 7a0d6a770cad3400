// Requests over dual numbers, and the printing of each trial's true results.
typedef real inner_function(real *a, real *w, real s, int n, int m);

// Runs f with the tangents da and ds, and returns its result with its slope, one level down.
static point inner_pass(inner_function *f, real *a, real *da, real *w, real s, real ds, int n, int m) {
  level *= 2;
  for (int i = 0; i < FEW; i++) a[i] = with_slope(a[i], da[i]);
  real result = f(a, w, with_slope(s, ds), n, m);
  for (int i = 0; i < FEW; i++) da[i] = slope_of(a[i]), a[i] = value_of(a[i]);
  for (int i = 0; i < SIZE; i++) w[i] = value_of(w[i]), table[i] = value_of(table[i]);
  total = value_of(total);
  point both = {value_of(result), slope_of(result)};
  level /= 2;
  return both;
}

// One forward pass for each input, all from the same memory.
static real inner_reverse(inner_function *f, real *a, real *da, real *w, real s, real &ds, int n, int m) {
  real old_a[FEW], old_w[SIZE], old_table[SIZE], old_total = total, adjoints[FEW + 1];
  memcpy(old_a, a, sizeof old_a), memcpy(old_w, w, sizeof old_w), memcpy(old_table, table, sizeof table);
  point result;
  for (int input = 0; input <= FEW; input++) {
    memcpy(a, old_a, sizeof old_a), memcpy(w, old_w, sizeof old_w), memcpy(table, old_table, sizeof table);
    total = old_total;
    real tangents[FEW];
    for (int i = 0; i < FEW; i++) tangents[i] = i == input;
    result = inner_pass(f, a, tangents, w, s, input == FEW, n, m);
    adjoints[input] = result.y;
    for (int i = 0; i < FEW; i++) adjoints[input] += da[i] * tangents[i];
  }
  memcpy(da, adjoints, sizeof old_a);
  ds += adjoints[FEW];
  return result.x;
}
#define FORWARD(...) inner_pass(__VA_ARGS__, n, m).y
#define REVERSE(...) inner_reverse(__VA_ARGS__, n, m)

// Prints nothing where rounding could turn a branch or swamp the results.
static void observe(const char *name, real (*call)(trial, real), bool marks_scalar, trial t) {
  reset();
  for (int i = 0; i < POOL; i++) marked[i] = with_slope(marked[i], noise(DIRECTION, i));
  begin_trial();
  real result = call(t, with_slope(noise(MARKED, POOL), marks_scalar * noise(DIRECTION, POOL)));
  double tolerance = tolerance_of_trial();
  if (tolerance == 0) return;
  printf("%s     TRIAL(%s, (%d, %d, %d, %d, %d, %d, %d), (%.17g, %.17g, %.17g, %.17g, %.1e))\n", name, name, t.n, t.m,
         t.steps, t.a, t.b, t.c, t.w, result.part[0], memory_checksum().part[0], result.part[1],
         weighted(marked, POOL).part[1], tolerance);
}

#define WITH_SHADOW(array) marked + trial.array
#define WITHOUT_SHADOW(array) unmarked + trial.array
#define PROGRAM(f, marks, a, b, c, w, ...) \
  enum { f##_marks_scalar = marks };       \
  static real f##_call(struct trial trial, real s) { return f(a, b, c, w, s, __VA_ARGS__); }
#define TRIAL(f, ...) observe(#f, f##_call, f##_marks_scalar, {__VA_ARGS__});
