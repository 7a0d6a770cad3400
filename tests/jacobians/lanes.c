// Each lane must match a sweep of its own, wherever its derivatives live, and the function must run once.
#include "case.h"

enum { N = 5, K = 3 };
struct node { double value; struct node *next; };
struct model { int count; float gain; double *weights; };
static double carried;
static int calls;

static NOINLINE double descend(const double *x, int depth) {
  double local[2] = {x[depth], sin(x[depth])};
  return depth ? local[0] * descend(local, 0) + descend(x, depth - 1) : exp(local[0] / 4);
}

static double everything(double *x, double scale, const struct model *m, double *work) {
  struct node *list = NULL;
  calls++;
  for (int i = 0; i < N; i++) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){x[i] * m->weights[i % m->count], list};
    list = node;
  }
  carried = descend(x, N - 1) * m->gain;
  memcpy(work, x, N * sizeof *x);
  double sum = (double)sqrtl(work[1] * (long double)scale);
  for (struct node *next; list; list = next) sum = sum * 0.5 + (list->value > 1 ? list->value * carried : cos(list->value)), next = list->next, free(list);
  memmove(x + 1, x, (N - 1) * sizeof *x);
  x[0] = sum * work[N - 1];
  return sum * scale;
}

struct shadows { double x[N], scale, weights[2]; struct model m; };
static void start(struct shadows *d, int lane) {
  *d = (struct shadows){.scale = lane - 0.5, .weights = {lane, 0.25}, .m = {0, 1.5f * lane, d->weights}};
  for (int i = 0; i < N; i++) d->x[i] = sin(i + 7 * lane);
}

static void compare(int is_reverse) {
  double weights[] = {0.75, 1.25}, work[N], slopes[K], dscale[K], *dx[K], value = 0;
  struct model m = {2, 0.5f, weights}, *dm[K];
  struct shadows wide[K], single;
  for (int j = 0; j < K; j++) start(&wide[j], j), dx[j] = wide[j].x, dm[j] = &wide[j].m, dscale[j] = wide[j].scale;
  double x[N] = {0.5, 1.5, 2, 0.25, 1};
  calls = 0;
  if (is_reverse) value = __ad_reverse_lanes(K, everything, AD_LANES(x, dx), AD_LANES(1.5, dscale), AD_LANES(&m, dm), work);
  else __ad_forward_lanes(K, slopes, everything, AD_LANES(x, dx), AD_LANES(1.5, dscale), AD_LANES(&m, dm), work);
  EXPECT(calls, 1);
  for (int j = 0; j < K; j++) {
    double y[N] = {0.5, 1.5, 2, 0.25, 1};
    start(&single, j);
    if (is_reverse) EXPECT(value, __ad_reverse(everything, AD_WRT(y, single.x), AD_WRT(1.5, &single.scale), AD_WRT(&m, &single.m), work));
    else EXPECT(slopes[j], __ad_forward(everything, AD_WRT(y, single.x), AD_WRT(1.5, single.scale), AD_WRT(&m, &single.m), work));
    for (int i = 0; i < N; i++) EXPECT(dx[j][i], single.x[i]), EXPECT(x[i], y[i]);
    EXPECT(dscale[j], single.scale), EXPECT(dm[j]->gain, single.m.gain), EXPECT(wide[j].weights[1], single.weights[1]);
  }
}

// One lane's infinite slope must not reach a lane whose tangent is zero.
static double roots(double a, double b) { return sqrt(a) + b * b; }

static double product(const double *x) { return x[0] * x[0] * x[1]; }
static double inner_forward(const double *x) {
  double axes[2][2] = {{1, 0}, {0, 1}}, g[2];
  __ad_forward_lanes(2, g, product, AD_LANES(x, axes));
  return g[0] * g[1];
}
static double inner_reverse(const double *x) {
  double g[2][2] = {{0}};
  __ad_reverse_lanes(2, product, AD_LANES(x, g));
  return g[0][0] * g[1][1];
}
REQUESTS(inner_forward)
REQUESTS(inner_reverse)

// Eight shadows of this array would not fit on the stack.
static NOINLINE double large_array(const double *x, int n) {
  double sum = 0;
  for (int round = 1; round <= 2; round++) {
    double local[n / round];
    for (int i = 0; i < n / round; i++) local[i] = x[i % 2];
    sum += local[n / 4] * local[n / 4 + 1];
  }
  return sum;
}

static double state[2] = {3, 2};
static double by_name(const double *x) { return x[0] * state[1]; }

int main(void) {
  compare(0), compare(1);

  double da[] = {1, 0}, db[] = {0, 1}, slopes[2];
  __ad_forward_lanes(2, slopes, roots, AD_LANES(0.0, da), AD_LANES(3.0, db));
  EXPECT(isinf(slopes[0]) != 0, 1), EXPECT(slopes[1], 6);

  CHECK(inner_forward, 2, AT(1.5, 2), GRADIENT(27, 6.75));
  CHECK(inner_reverse, 2, AT(1.5, 2), GRADIENT(27, 6.75));
  double x[] = {1.5, 2}, axes[2][2] = {{1, 0}, {0, 1}};
  __ad_forward_lanes(2, slopes, inner_reverse, AD_LANES(x, axes));
  EXPECT(slopes[0], 27), EXPECT(slopes[1], 6.75);

  __ad_forward_lanes(2, slopes, by_name, AD_LANES(state, axes));
  EXPECT(slopes[0], 2), EXPECT(slopes[1], 3);
  double many[8][2] = {[7] = {1, 0}}, all[8];
  __ad_forward_lanes(8, all, large_array, AD_LANES(x, many), 200000);
  EXPECT(all[0], 0), EXPECT(all[7], 4);
  return failures != 0;
}
