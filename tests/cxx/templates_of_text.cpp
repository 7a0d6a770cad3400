// Some templates for strings and streams run the program's own code, or move its reals.
// flags: -std=c++23
#include "case.h"
#include <complex>
#include <sstream>

struct Squarer { double *real; };
static std::ostream &operator<<(std::ostream &stream, Squarer it) { return *it.real *= *it.real, stream << 1; }

static double f(const double *x) {
  double squared = x[0], scaled = x[0], copied = x[1], overwritten = x[0], constant = 3;
  std::ostringstream() << Squarer{&squared};
  std::string text;
  text.resize_and_overwrite(4, [&](char *start, size_t) { return scaled *= x[1], *start = 'a', 1; });
  std::char_traits<char>::copy((char *)&copied, (const char *)x, sizeof copied);
  std::string((char *)&constant, sizeof constant).copy((char *)&overwritten, sizeof overwritten);
  std::complex<double> read(x[0], x[1]), unread(x[1], x[0]);
  std::istringstream("(5,7)") >> read >> unread;
  return (squared + scaled + copied + overwritten + read.real() + read.imag() + unread.imag()) * x[1];
}
CASE(2, AT(1.5, 2), GRADIENT(14, 26.25))
