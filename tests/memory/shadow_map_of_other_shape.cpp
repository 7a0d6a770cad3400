// A shadow with the same keys gets each gradient under its own key, in whatever order it was filled.
#include "case.h"
#include <ad.hpp>
#include <map>
#include <unordered_map>

template <class Map> static double squares(const Map &m) {
  double sum = 0;
  for (const auto &entry : m) sum += entry.second * entry.second;
  return sum;
}

int main() {
  std::unordered_map<int, double> u, du;
  for (int key = 0; key < 4; key++) u[key] = key + 1;
  for (const auto &entry : u) du[entry.first] = 0;
  ad::reverse(squares<decltype(u)>, ad::wrt(u, du));
  for (int key = 0; key < 4; key++) EXPECT(du[key], 2 * u[key]);

  std::map<int, double> m, dm;
  for (int key : {3, 1, 5, 0, 2, 4, 6}) m[key] = key + 1;
  for (const auto &entry : m) dm[entry.first] = 0;
  ad::reverse(squares<decltype(m)>, ad::wrt(m, dm));
  for (int key = 0; key < 7; key++) EXPECT(dm[key], 2 * m[key]);
  return failures != 0;
}
