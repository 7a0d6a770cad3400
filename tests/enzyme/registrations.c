// Each registration and attribute changes the derivative, so dropping one shows.
// flags: -Werror
#include "case.h"

double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);

static double registered(double x) { return x * x; }
void *__enzyme_inactivefn_registered = (void *)registered;
__attribute__((noinline, enzyme_inactive, cold)) static double attributed(double x) { return x * x; }
__attribute__((enzyme_inactive_noblock)) static double unblocked(double x) { return x * x; }
__attribute__((enzyme_nofree)) static double keeps(double x) { return x * x; }
void *__enzyme_nofree_keeps = (void *)keeps;

static double like_log1p(double x) { return 100 * x; }
void *__enzyme_function_like[2] = {(void *)like_log1p, "log1p"};
__attribute__((enzyme_function_like("pow"))) static double like_pow(double x, double y) { return x + y; }
__attribute__((enzyme_function_like("exp"))) static float like_exp(float x) { return x; }

static double scratch[2];
void *__enzyme_inactive_global_scratch = scratch;
__attribute__((enzyme_inactive)) double last;

static double through_functions(double x) { return x * (registered(x) + attributed(x) + unblocked(x)) + keeps(x); }
static double through_variables(double x) {
  last = scratch[x > 0] = x * x;
  return x * (last + scratch[1]);
}
static double through_rules(double x) { return like_log1p(x) + like_pow(x, 3) + like_exp(x - 3); }
static double slope_of_rule(double x) { return __enzyme_autodiff((void *)like_log1p, x); }

int main(void) {
  EXPECT(__enzyme_autodiff((void *)through_functions, 3.0), 27 + 6);
  EXPECT(__enzyme_fwddiff((void *)through_functions, 3.0, 1.0), 27 + 6);
  EXPECT(__enzyme_autodiff((void *)through_variables, 3.0), 18);
  EXPECT(__enzyme_fwddiff((void *)through_variables, 3.0, 1.0), 18);
  EXPECT(__enzyme_autodiff((void *)through_rules, 3.0), 0.25 + 27 + 1);
  EXPECT(__ad_forward(through_rules, AD_WRT(3.0, 1.0)), 0.25 + 27 + 1);
  EXPECT(__enzyme_fwddiff((void *)slope_of_rule, 3.0, 1.0), -1.0 / 16);
  EXPECT(through_rules(3), 306);
  return failures != 0;
}
