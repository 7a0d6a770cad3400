// Optionals and variants in marked memory are copied and assigned, also from one alternative to another.
// flags: -std=c++17
#include "case.h"
#include <ad.hpp>
#include <optional>
#include <variant>

struct Settings {
  std::optional<double> rate, previous;
  std::variant<int, double> scale, spare;
};

static double use(Settings &s) {
  s.previous = s.rate;
  s.spare = s.scale;
  Settings copy = s;
  s.scale = 4;
  return *copy.previous * *s.rate * std::get<double>(copy.spare) * std::get<int>(s.scale);
}

int main() {
  Settings s{3.0, {}, 2.0, 1}, ds{0.0, {}, 0.0, 0};
  EXPECT(ad::reverse(use, ad::wrt(s, ds)), 72);
  EXPECT(*ds.rate, 48), EXPECT(std::get<double>(ds.scale), 36);

  s = {3.0, {}, 2.0, 1}, ds = {1.0, {}, 0.5, 0};
  EXPECT(ad::forward(use, ad::wrt(s, ds)), 66);

  // What an empty optional or a smaller alternative leaves in the shadow's bytes is no seed.
  s = {3.0, {}, 2.0, 1}, ds = {0.0, 1e9, 0.0, 1e9};
  ds.previous.reset(), ds.spare.emplace<int>(1);
  EXPECT(ad::reverse(use, ad::wrt(s, ds)), 72);
  EXPECT(*ds.rate, 48), EXPECT(std::get<double>(ds.scale), 36);
  return failures != 0;
}
