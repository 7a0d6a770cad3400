// A tree on the heap, with a function pointer in each node, is built, evaluated and freed by recursion.
// opt: -O0 -O2 "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
#include "case.h"

struct node {
  double (*evaluate)(const struct node *);
  struct node *left, *right;
  double coefficients[];
};

static double leaf(const struct node *n) { return n->coefficients[0] * n->coefficients[1]; }
static double sum(const struct node *n) { return n->left->evaluate(n->left) + sin(n->right->evaluate(n->right)); }
static double product(const struct node *n) { return n->left->evaluate(n->left) * n->right->evaluate(n->right); }

static struct node *build(const double *x, int depth, int number) {
  struct node *n = calloc(1, sizeof *n + (depth ? 0 : 2 * sizeof(double)));
  n->evaluate = depth == 0 ? leaf : depth % 2 ? sum : product;
  if (depth) n->left = build(x, depth - 1, 2 * number), n->right = build(x, depth - 1, 2 * number + 1);
  else n->coefficients[0] = x[number % 3], n->coefficients[1] = x[number % 2];
  return n;
}

static void destroy(struct node *n) {
  if (n) destroy(n->left), destroy(n->right), free(n);
}

static double f(const double *x) {
  struct node *tree = build(x, 4, 1);
  double value = tree->evaluate(tree);
  destroy(tree);
  return value;
}
CASE(3, AT(0.7, -1.3, 0.4))
