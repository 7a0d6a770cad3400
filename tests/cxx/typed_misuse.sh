#!/bin/bash
# Each misuse of ad.hpp fails with a message of its own, and an error of the engine points at the user's line.
. "$(dirname "$0")/../script.bash"

cat > misuse.cpp <<'END'
#include <ad.hpp>
#include <enzyme/enzyme>
#include <map>
struct Pair { double a, b; };
struct Floats { float a, b; };
struct Fixed { Fixed(double); };
double scalar(double), of_pair(const Pair &), of_int(int), of_pointer(const double *);
void update(double &);
Pair pair(double);
Fixed fixed(double);
std::map<int, double> table(double);
void misuse(double x, double dx, const double frozen, int n, Pair p, Floats q) { REQUEST; }
END
# misuse REGEX REQUEST
misuse() {
    refuses "error: static assertion failed.*$1" adcxx -fsyntax-only "-DREQUEST=$2" misuse.cpp
    contains 'misuse.cpp:12:' errors.txt
}
misuse 'mark at least one' 'ad::reverse(scalar, x)'
misuse 'nothing else has a derivative' 'ad::forward(of_int, ad::wrt(n, n))'
misuse 'same type' 'ad::reverse(scalar, ad::wrt(x, &dx))'
misuse 'same type' 'ad::reverse(of_pair, ad::wrt(p, q))'
misuse 'must be a variable' 'ad::reverse(scalar, ad::wrt(x, 1.0))'
misuse 'must not be const' 'ad::reverse(of_pointer, ad::wrt(&x, &frozen))'
misuse 'cannot be called' 'ad::reverse(scalar, ad::wrt(x, dx), n)'
misuse 'cannot be called' 'ad::forward(update, ad::wrt(x, frozen))'
misuse 'no seeds' 'ad::reverse(pair, ad::wrt(x, dx))'
misuse 'default-constructible' 'ad::forward(fixed, ad::wrt(x, dx))'
misuse 'array of reals' 'ad::forward(table, ad::wrt(x, dx))'
misuse 'not in a variable' 'auto kept = ad::wrt(x, 1.0); ad::forward(scalar, kept)'
misuse 'same class' '__ad_reverse(of_pair, AD_WRT(p, q))'
misuse 'wrap each argument' 'enzyme::autodiff<enzyme::Reverse>(scalar, x)'
misuse 'gradient of a copy' 'enzyme::autodiff<enzyme::Reverse>(of_pair, enzyme::Duplicated(p, p))'

cat > opaque.cpp <<'END'
#include <ad.hpp>
static double opaque(double x) { asm("mulsd %0, %0" : "+x"(x)); return x; }
struct Model { double at(double x) const { asm("addsd %0, %0" : "+x"(x)); return x; } };
double of_function(double x) { return ad::forward(opaque, ad::wrt(x, 1.0)); }
double of_member(double x) { return ad::forward(&Model::at, Model(), ad::wrt(x, 1.0)); }
END
refuses 'opaque.cpp:2:[0-9]+: error: inline assembly' adcxx -c opaque.cpp
contains 'opaque.cpp:3:[0-9]+: error: inline assembly' errors.txt
contains 'opaque.cpp:4:[0-9]+: note: the derivative is requested here' errors.txt
lacks 'ad\.hpp' errors.txt
