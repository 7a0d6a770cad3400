// In forward mode keys, flags and sizes must reach the shadow, and constant reals must not.
#include "case.h"
#include <ad.hpp>
#include <map>
#include <optional>
#include <variant>
#include <vector>

struct Flags {
  std::optional<double> square;
  std::variant<int, double> either;
  int count = 0;
};
struct Reading {
  long sensor;
  double value, offset;
};

int main() {
  Flags flags, dflags;
  auto set = [](double x, Flags &out) { out.square = std::optional(x * x), out.either = 3 * x, out.count += 2; };
  ad::forward(set, ad::wrt(2.0, 1.0), ad::wrt(flags, dflags));
  EXPECT(dflags.square.value_or(-1), 4);
  EXPECT(dflags.either.index(), 1);
  EXPECT(dflags.count, 2);

  std::map<int, double> table, dtable;
  auto fill = [](double x, std::map<int, double> &out) {
    for (int key = 5; key > 0; key--) out.insert({key, key * x});
    out[9] = 7;
  };
  ad::forward(fill, ad::wrt(2.0, 1.0), ad::wrt(table, dtable));
  EXPECT(dtable[4], 4);
  EXPECT(dtable[9], 0);
  EXPECT(dtable.size(), 6);

  std::vector<Reading> readings, dreadings;
  auto measure = [](double x, std::vector<Reading> &out) {
    out.reserve(2);
    for (long sensor = 1; sensor < 3; sensor++) out.push_back({sensor, x * sensor, 0.5});
  };
  ad::forward(measure, ad::wrt(2.0, 1.0), ad::wrt(readings, dreadings));
  EXPECT(dreadings[1].value, 2);
  EXPECT(dreadings[1].offset, 0);
  return failures != 0;
}
