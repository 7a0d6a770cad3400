// A marked state grows, moves and drops its vectors. Seeds belong to the elements that it holds on exit.
#include "case.h"
#include <ad.hpp>
#include <vector>

using Vector = std::vector<double>;
struct State { Vector now, next, history; };

static void step(State &s) {
  for (size_t i = 0; i < s.now.size(); i++) s.next[i] = s.now[i] * s.now[i];
  s.now.swap(s.next);
}

static double run(State &s) {
  for (int count = 0; count < 3; count++) {
    step(s);
    s.history.push_back(s.now[0] * s.history[0]);
  }
  Vector last = std::move(s.now);
  s.next = Vector();
  return last[1] + s.history.back();
}

int main() {
  State s{{1.5, 0.5}, {0, 0}, {2}}, ds{{0, 0}, {0, 0}, {0}};
  ad::reverse(run, ad::wrt(s, ds));
  EXPECT(s.history.size(), 4);
  EXPECT(ds.now[0], 16 * pow(1.5, 7)), EXPECT(ds.now[1], 8 * pow(0.5, 7)), EXPECT(ds.history[0], pow(1.5, 8));

  s = {{1.5, 0.5}, {0, 0}, {2}}, ds = {{1, 0}, {0, 0}, {0}};
  EXPECT(ad::forward(run, ad::wrt(s, ds)), 16 * pow(1.5, 7));
  EXPECT(ds.history.at(1), 6);

  s = {{1.5, 0.5}, {0, 0}, {}}, ds = {{1, 10}, {0, 0}, {}};
  ad::reverse(step, ad::wrt(s, ds));
  EXPECT(ds.now[0], 3), EXPECT(ds.now[1], 10), EXPECT(ds.next[0], 0);
  return failures != 0;
}
