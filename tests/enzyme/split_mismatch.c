// The reverse half uses the shadows that the first was given, so other ones must not pass unnoticed.
// opt: -O2
// run-error: this tape was recorded with other shadows
void *__enzyme_augmentfwd(void *, ...);
void __enzyme_reverse(void *, ...);

static double square(const double *x) { return *x * *x; }

int main(void) {
  double x = 3, dx[2] = {0, 0};
  __enzyme_reverse(square, &x, dx + 1, 1.0, __enzyme_augmentfwd(square, &x, dx));
}
