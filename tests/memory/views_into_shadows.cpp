// A request may enlarge or reorder a shadow to fit its value. Pointers into that shadow must stay good.
// flags: -std=c++17
#include "case.h"
#include <ad.hpp>
#include <deque>
#include <map>
#include <vector>

struct Network { std::vector<double> all; const double *bias; };
struct Neighbours { std::vector<double> marked; double fixed; };
struct Table { std::map<int, const double> entries; double gain; };

static void member_points_into_vector() {
  Network net{{2, 3}, nullptr}, shadow{{0, 0}, nullptr};
  net.all.reserve(64);
  net.bias = &net.all[1], shadow.bias = &shadow.all[1];
  auto f = [](const Network &n) { return n.all[0] * *n.bias * n.all[1]; };
  ad::reverse(f, ad::wrt(net, shadow));
  EXPECT(shadow.all[0], 9);
  EXPECT(shadow.all[1], 12);
  EXPECT(ad::forward(f, ad::wrt(net, shadow)), 9 * 9 + 12 * 12);
}

static void element_is_marked_too() {
  std::vector<double> x = {2, 3}, dx = {0, 0};
  x.reserve(64);
  ad::reverse([](const std::vector<double> &all, const double &last) { return all[0] * all[1] * last; }, ad::wrt(x, dx), ad::wrt(x[1], dx[1]));
  EXPECT(dx[0], 9);
  EXPECT(dx[1], 12);
}

static void neighbour_is_no_second_path() {
  Neighbours both{{2}, 5};
  std::vector<double> gradient = {0};
  ad::reverse([&](const std::vector<double> &x) { return both.fixed * x[0] * x[0]; }, ad::wrt(both.marked, gradient));
  EXPECT(gradient[0], 20);
}

static void deque_has_lost_its_front() {
  std::deque<double> queue;
  for (int i = 0; i < 100; i++) queue.push_back(i);
  for (int i = 0; i < 10; i++) queue.pop_front();
  std::deque<double> shadow(queue.size());
  ad::reverse([](const std::deque<double> &q) { return q[0] * q[60] + q[89]; }, ad::wrt(queue, shadow));
  EXPECT(shadow[0], 70);
  EXPECT(shadow[60], 10);
  EXPECT(shadow[89], 1);
}

static void map_cannot_be_assigned() {
  Table table{{{1, 4.0}}, 3}, shadow{{{1, 0.0}}, 1};
  EXPECT(ad::forward([](const Table &t) { return t.gain * t.entries.begin()->second; }, ad::wrt(table, shadow)), 4);
}

int main() {
  member_points_into_vector();
  element_is_marked_too();
  neighbour_is_no_second_path();
  deque_has_lost_its_front();
  map_cannot_be_assigned();
  return failures != 0;
}
