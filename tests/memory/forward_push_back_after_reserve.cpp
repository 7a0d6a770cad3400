// Forward mode grows the shadow with its vector, also where the vector has spare capacity and its copy has none.
#include "case.h"
#include <ad.hpp>
#include <vector>

using Vector = std::vector<double>;
static void trace(double x, Vector &history) {
  for (int i = 1; i <= 10; i++) history.push_back(i * x * x);
}

int main() {
  Vector history{0};
  history.reserve(64);
  Vector tangents = history, neighbour(8, 0.0);
  ad::forward(trace, ad::wrt(3.0, 1.0), ad::wrt(history, tangents));
  for (double entry : neighbour) EXPECT(entry, 0);
  EXPECT(tangents.size(), 11);
  EXPECT(tangents.size() <= tangents.capacity(), 1);
  if (!failures) EXPECT(tangents[10], 60);
  return failures != 0;
}
