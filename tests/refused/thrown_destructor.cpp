// The C++ library runs the destructor of an exception, where no derivative can follow.
// error: the destructor of this exception may change active memory
// opt: -O2
#include "case.h"
#include <functional>

struct Rollback {
  std::function<void()> undo;
  ~Rollback() { undo(); }
};

static double f(const double *x) {
  double state = x[0];
  try {
    throw Rollback{[&] { state *= 2; }};
  } catch (const Rollback &) {
  }
  return state;
}
CASE(1, AT(3))
