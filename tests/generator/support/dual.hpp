// Numbers with one infinitesimal for each level of request. It includes nothing, so that it compiles fast.
enum { LEVELS = 3, PARTS = 1 << LEVELS };

// part[k] multiplies the infinitesimals whose levels are the bits of k.
struct real {
  double part[PARTS];
  real() = default;
  real(double value);
};
struct single : real {
  single() = default;
  single(real value);
  single(double value) : single(real(value)) {}
};
struct bits { unsigned long part[PARTS]; };

real operator+(real, real), operator-(real, real), operator*(real, real), operator/(real, real), operator-(real);
void operator+=(real &, real), operator-=(real &, real), operator*=(real &, real), operator/=(real &, real);
bool operator<(real, real), operator>(real, real);
real sin(real), cos(real), tanh(real), atan(real), exp(real), log(real), sqrt(real), pow(real, real);
real fabs(real), fmax(real, real), fmin(real, real), floor(real), ad_stop(real);

// The level of the innermost running request, as a bit.
extern int level;
real with_slope(real value, real slope), value_of(real), slope_of(real);

// These watch how far rounding can move the results of a trial, for the dual numbers of Fortran too.
extern "C" {
void begin_trial(), note_part(double), note_comparison(double distance), enter_units(), leave_units();
// 0 if rounding could turn a branch or swamp the results.
double tolerance_of_trial();
}

#define NOINLINE
#define restrict
#define NEW_REALS(count) (real *)malloc(count * sizeof(real))
#define DELETE_REALS free
extern "C" {
void *malloc(unsigned long), *calloc(unsigned long, unsigned long), *realloc(void *, unsigned long), free(void *);
void *memcpy(void *, const void *, unsigned long), *memmove(void *, const void *, unsigned long);
void *memset(void *, int, unsigned long);
int printf(const char *, ...);
}
