// ad.hpp takes functions, functors, closures and member functions, and may mark the callable itself.
#include "case.h"
#include <ad.hpp>
#include <functional>
#include <memory>

static double cube(double x) noexcept { return x * x * x; }
static double twice(double (*g)(double), double x) { return g(g(x)); }
template <class T> T square(T x) { return x * x; }
static float overloaded(float x) { return 2 * x; }
static double overloaded(double x) { return 3 * x; }

struct Tag {
  long id = 0;
};
struct Line {
  double slope;
  double at(double x) const { return slope * x; }
  void steepen(double by) { slope *= by; }
  float operator()(float x) const { return -x; }
  double operator()(double x) const { return slope * x * x; }
};
struct Tagged : Tag, Line {};
struct Shape {
  virtual double area(double size) const = 0;
  virtual ~Shape() = default;
};
struct Square : Shape {
  double area(double size) const override { return size * size; }
};

#define BOTH(want, ...)                                                                                                \
  do {                                                                                                                 \
    double x = 2, dx = 1;                                                                                              \
    EXPECT(ad::forward(__VA_ARGS__, ad::wrt(x, dx)), want);                                                            \
    ad::reverse(__VA_ARGS__, ad::wrt(x, dx));                                                                          \
    EXPECT(dx - 1, want);                                                                                              \
  } while (0)

int main(int argc, char **) {
  double scale = 5, (*chosen)(double) = argc > 1 ? cube : square<double>;
  BOTH(12, cube);
  BOTH(12, &cube);
  BOTH(4, chosen);
  BOTH(9 * 256, twice, cube);
  BOTH(3, [](auto x) { return overloaded(x); });
  BOTH(20, [&](double x) { return scale * x * x; });
  BOTH(12, std::function<double(double)>(cube));
  BOTH(12, [](double x) { return ad::forward(cube, ad::wrt(x, 1.0)); });
  int calls = 0;
  BOTH(1, [&calls](double x) { return calls++, x; });
  EXPECT(calls, 2);

  Line line{3}, dline{0};
  Tagged tagged{{}, {7}};
  std::unique_ptr<Shape> shape(new Square);
  BOTH(12, line);
  BOTH(3, &Line::at, line);
  BOTH(3, &Line::at, &line);
  BOTH(7, &Tagged::at, tagged);
  BOTH(7, static_cast<double (Tagged::*)(double) const>(&Line::at), tagged);
  BOTH(4, &Shape::area, shape);
  static_assert(std::is_same<decltype(ad::forward(line, ad::wrt(1.0f, 1.0f))), float>::value, "");
  EXPECT(ad::forward(line, ad::wrt(1.0f, 1.0f)), -1);
  EXPECT(ad::forward([](auto x) { return overloaded(x); }, ad::wrt(1.0f, 1.0f)), 2);

  EXPECT(ad::reverse(ad::wrt(line, dline), 2.0), 12);
  EXPECT(dline.slope, 4);
  EXPECT(ad::reverse(&Line::at, ad::wrt(line, dline), 2), 6);
  EXPECT(dline.slope, 6);
  ad::forward(&Line::steepen, ad::wrt(&line, &dline), ad::wrt(2.0, 1.0));
  EXPECT(line.slope, 6), EXPECT(dline.slope, 15);
  return failures != 0;
}
