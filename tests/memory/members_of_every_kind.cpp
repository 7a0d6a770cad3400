// The search for containers in a marked object passes over members of every kind, and finds those that are private.
// flags: -std=c++17
#include "case.h"
#include <ad.hpp>
#include <eigen3/Eigen/Dense>
#include <array>
#include <atomic>
#include <complex>
#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <valarray>
#include <variant>
#include <vector>

struct Incomplete;
struct Base { virtual ~Base() {} std::vector<double> inherited = {1}; };
struct Empty {};
struct Tree { std::vector<Tree> children; double weight = 0; };
static int shared_count;

class Model : public virtual Base, Empty {
  std::vector<std::vector<double>> rows = {{2, 3}};

public:
  unsigned flag : 1, : 3;
  enum { plain, fancy } kind = plain;
  volatile double reading = 0;
  const double fixed = 0;
  int &count = shared_count;
  Incomplete *handle = nullptr;
  void *anything = nullptr;
  const char *name = "model";
  double (*callback)(double) = nullptr;
  double Tree::*member = nullptr;
  union { float single; int whole = 0; };
  struct { double inner = 0; };
  _Complex double old_complex = 0;
  float lanes __attribute__((vector_size(16))) = {};
  long double grid[2][2] = {};
  std::atomic<int> visits{0};
  std::mutex lock;
  std::function<double(double)> function;
  std::string text = "text";
  std::vector<bool> bits = {true};
  std::vector<std::string> words = {"word"};
  std::vector<std::unique_ptr<double>> owned;
  std::shared_ptr<double> shared;
  std::optional<std::vector<double>> maybe;
  std::variant<int, std::vector<double>> either;
  std::tuple<double, std::vector<float>> pair;
  std::array<std::complex<double>, 2> roots = {};
  std::set<double> sorted;
  std::multimap<int, double> several;
  std::map<std::string, std::vector<double>> named = {{"gain", {4}}};
  std::forward_list<double> chain;
  std::list<double> list = {5};
  std::deque<double> queue = {6};
  std::valarray<double> values = {7};
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Constant(1, 1, 8);
  Eigen::Vector3d point = Eigen::Vector3d::Zero();
  Tree tree = {{{{}, 9}}, 0};

  std::vector<double *> reals() {
    return {&inherited[0], &rows[0][1], &named["gain"][0], &list.front(), &queue[0], &values[0], matrix.data(), &tree.children[0].weight};
  }
  double product() const {
    return rows[0][1] * named.begin()->second[0] * list.front() * queue[0] * values[0] * matrix(0, 0) * tree.children[0].weight;
  }
};

int main() {
  Model model, shadow;
  for (double *real : shadow.reals()) *real = 0;
  const Model &constant = model;
  double value = ad::reverse([](const Model &m) { return m.product(); }, ad::wrt(constant, shadow));
  for (int i = 1; i < 8; i++) EXPECT(*shadow.reals()[i], value / *model.reals()[i]);
  EXPECT(ad::forward([](Model &m) { return m.values[0] *= m.list.front(); }, ad::wrt(model, shadow)), value * (5. / 7 + 7. / 5));
  return failures != 0;
}
