#!/bin/bash
# Virtual functions, inline functions' statics and constructors work across files.
. "$(dirname "$0")/../script.bash"

cat > shape.hpp <<'END'
#include <memory>
struct Shape {
  virtual ~Shape() = default;
  virtual double area(double size) const = 0;
};
struct Box : Shape {
  explicit Box(double height);
  double area(double size) const override;
  double height;
};
std::unique_ptr<Shape> make_square();
inline int &evaluations() { static int count; return count; }
END
cat > shapes.cpp <<'END'
#include "shape.hpp"
namespace {
struct Square : Shape {
  double area(double size) const override { return evaluations()++, size * size; }
};
}
std::unique_ptr<Shape> make_square() { return std::make_unique<Square>(); }
Box::Box(double height) : height(height) {}
double Box::area(double size) const { return evaluations()++, height * size; }
END
cat > main.cpp <<'END'
#include "shape.hpp"
#include <ad.h>
#include <cstdio>
static double total(const Shape *given, double x) { return given->area(x) + make_square()->area(x) + Box(x).area(3); }
int main() {
  auto square = make_square();
  double x = 2, dx = 0, value = __ad_reverse(total, square.get(), AD_WRT(x, &dx));
  std::printf("%g %g %d\n", value, dx, evaluations());
}
END
for level in -O0 -O2; do
    adcxx $level -c main.cpp shapes.cpp
    gives '14 11 3' adcxx main.o shapes.o
done
