#!/bin/bash
# --ad-emit=c: the file sees the variables that the model does, and each constructor runs once.
. "$(dirname "$0")/../script.bash"
strict() { gcc -std=c99 -pedantic -Wall -Wextra -Werror -O2 "$@"; }

cat > request.c <<'END'
#include <ad.h>
double exchange, div = 1;
__attribute__((constructor)) static void start(void) { exchange = 2; }
static double f(double x) { return exchange * x * x / div; }
double slope(double x) { return __ad_forward(f, AD_WRT(x, 1.0)); }
END
printf '#include <stdio.h>\ndouble slope(double);\nint main(void) { printf("%%g\\n", slope(3)); }\n' > client.c
adcc --ad-emit=c request.c -o emitted.c
gives 12 strict client.c emitted.c

cat > terms.cpp <<'END'
double terms[8];
int count;
struct Term {
  Term(double factor) { terms[count++] = factor; }
};
static Term first(2), second(5);
static double half = [] { return 0.5; }();
extern "C" double model(double x) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += half * terms[i] * x * x;
  return sum;
}
END
write_main
adcc --ad-emit=c main.c terms.cpp -o emitted.c
g++ -c terms.cpp
gives '14 14 14' strict emitted.c terms.o
refuses 'undefined reference to `(terms|count)' strict emitted.c

# A constructor of the model may set a variable of the file that is replaced.
echo 'double gain;' >> main.c
echo 'extern double gain; __attribute__((constructor)) static void start(void) { gain = 3; }' > setter.c
echo 'double model(double x) { return gain * x; }' >> setter.c
adcc --ad-emit=c main.c setter.c -o emitted.c
gives '6 3 3' strict emitted.c setter.c

cat > private.c <<'END'
static double gain = 1;
void set_gain(double to) { gain = to; }
double model(double x) { return gain * x; }
END
adcc --ad-emit=c main.c private.c -o emitted.c
gives '2 1 1' strict emitted.c
sed -i 's/^int main(void) {/void configure(void);\n& configure();/' main.c
refuses 'private.c:.*own copy of the static variable `gain`' adcc --ad-emit=c main.c private.c -o emitted.c

cat > model.f90 <<'END'
module model
  real(8) :: gain(2) = 1
contains
  subroutine f(x, y)
    real(8) :: x, y
    y = gain(2) * x**2
  end subroutine
end module
END
cat > request.f90 <<'END'
real(8) function slope(x) bind(c)
  use ad
  use model
  real(8), value :: x
  real(8) :: dx, y
  dx = 1
  call ad_forward(f, ad_wrt, x, dx, ad_wrt, y, slope)
end function
END
cat > client.f90 <<'END'
use model
interface
  real(8) function slope(x) bind(c)
    real(8), value :: x
  end function
end interface
gain(2) = 5
print '(i0)', nint(slope(3d0))
end
END
adfc --ad-emit=c model.f90 request.f90 -o emitted.c
strict -c emitted.c
gives 6 strict client.c emitted.o
rm model.mod
gives 30 gfortran model.f90 client.f90 emitted.o

sed -i 's/real(8) :: gain(2) = 1/real(8), allocatable :: gain(:)/' model.f90
sed -i 's/gain(2) = 5/gain = [1, 5]/' client.f90
rm model.mod
adfc --ad-emit=c model.f90 request.f90 -o emitted.c
strict -c emitted.c
gives 30 adfc model.f90 client.f90 emitted.o
rm model.mod
gfortran model.f90 client.f90 emitted.o -o program
refuses 'error: gfortran lays out `.*gain` in another way' ./program
