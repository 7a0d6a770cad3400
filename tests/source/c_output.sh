#!/bin/bash
# --ad-emit=c: what the file looks like, what it exports, and what is refused.
. "$(dirname "$0")/../script.bash"
strict() { gcc -std=c99 -pedantic -Wall -Wextra -Werror -O2 "$@"; }

cat > product.c <<'END'
#include <ad.h>
double f(double x, double y) { return x * x * y; }
void request(void) { (void)__ad_differentiate(f, 0); }
END
adcc --ad-emit=c product.c -o emitted.c
prints 'double f_darg0(double x, double y) {
  return 2.0 * x * y;
}' sed -n '/^double f_darg0.*{/,/^}/p' emitted.c
adcc --ad-emit=c product.c | cmp - emitted.c

# The file links beside the model's own, and shares its external variables.
cat > model.c <<'END'
double gain = 1;
static double square(double x) { return x * x; }
double model(const double *w, int n) {
  double total = 0;
  for (int i = 0; i < n; i++) total = gain * square(w[i]) + total * w[i];
  return total;
}
END
cat > request.c <<'END'
#include <ad.h>
double model(const double *w, int n);
double gradient(const double *w, double *dw, int n) { return __ad_reverse(model, AD_WRT(w, dw), n); }
END
cat > client.c <<'END'
#include <stdio.h>
extern double gain;
double model(const double *w, int n), gradient(const double *w, double *dw, int n);
int main(void) {
  double w[] = {1, 3}, dw[] = {0, 0};
  gain = 2;
  double value = gradient(w, dw, 2);
  printf("%g %g %g %g\n", model(w, 2), value, dw[0], dw[1]);
}
END
adcc --ad-emit=c request.c model.c -o emitted.c
contains 'for \(' emitted.c && contains '\<total\>' emitted.c
strict -c emitted.c
prints 'V gain
T gradient' sh -c 'nm --extern-only --defined-only emitted.o | cut -c18-'
gives '24 24 12 14' strict client.c model.c emitted.o -lm

# Names that mean something else in C, and a path that would end a comment.
mkdir 'a*' && cat > 'a*/my "model".cpp' <<'END'
#include <ad.hpp>
#include <array>
#include <cmath>
extern "C" double slope(double x) {
  auto f = [](double restrict) {
    std::array<double, 2> times = {restrict, std::exp(restrict - 2)};
    double exp = times[0] * times[0], größe = exp * times[1];
    return größe;
  };
  return ad::forward(f, ad::wrt(x, 1.0));
}
END
cat > slope.f90 <<'END'
module model
contains
  subroutine f(double, while)
    real(8) :: double, while, int(2)
    int = [double, exp(double - 2)]
    while = int(1)**2 * int(2)
  end subroutine
  real(8) function slope(x) bind(c)
    use ad
    real(8), value :: x
    real(8) :: y, seed
    slope = 0
    seed = 1
    call ad_reverse(f, ad_wrt, x, slope, ad_wrt, y, seed)
  end function
end module
END
printf '#include <stdio.h>\ndouble slope(double);\nint main(void) { printf("%%g\\n", slope(2)); }\n' > client.c
adcxx --ad-emit=c a\*/*.cpp -o emitted.c
gives 8 strict client.c emitted.c -lm
adfc --ad-emit=c slope.f90 -o emitted.c
gives 8 strict client.c emitted.c -lm

cat > assembly.c <<'END'
#include <ad.h>
static double f(double x) {
  __asm__ volatile("pause");
  return x * x;
}
double slope(double x) { return __ad_forward(f, AD_WRT(x, 1.0)); }
END
refuses 'assembly\.c:3:3: error: portable C cannot express inline assembly' adcc --ad-emit=c assembly.c -o refused.c
refuses 'model\.c:1:1: error: no external function .* requests a derivative' adcc --ad-emit=c model.c -o refused.c
[ ! -e refused.c ]
refuses 'both input and output' adcc --ad-emit=c product.c -o product.c
contains 'x \* x \* y' product.c
