/* The elastic energy of a triangle mesh in the plane, as a function of its nodes. */
#include "bench.h"

struct input { int triangles, *corners; double *rest; };

/* `rest` holds the inverse of each triangle's edges at rest. */
static void deformation(const double *nodes, const int *corner, const double *rest, double f[2][2]) {
  for (int r = 0; r < 2; r++) {
    double one = nodes[2 * corner[1] + r] - nodes[2 * corner[0] + r];
    double other = nodes[2 * corner[2] + r] - nodes[2 * corner[0] + r];
    for (int c = 0; c < 2; c++) f[r][c] = one * rest[c] + other * rest[2 + c];
  }
}

static double mesh(const double *nodes, const int *corners, const double *rest, int triangles) {
  double energy = 0;
  for (int t = 0; t < triangles; t++) {
    double f[2][2];
    deformation(nodes, corners + 3 * t, rest + 4 * t, f);
    double area = f[0][0] * f[1][1] - f[0][1] * f[1][0];
    double stretch = f[0][0] * f[0][0] + f[0][1] * f[0][1] + f[1][0] * f[1][0] + f[1][1] * f[1][1];
    energy += stretch / area + (area - 1) * (area - 1);
  }
  return energy;
}

double evaluate(const struct input *in, const double *x, double *dx) {
  return CALL(mesh, WRT(x, dx), CONST(in->corners), CONST(in->rest), CONST(in->triangles));
}

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  int side = (int)(200 * sqrt(scale)), row = side + 1, triangles = 2 * side * side;
  struct input *in = NEW(struct input, 1);
  *in = (struct input){triangles, NEW(int, 3 * triangles), NEW(double, 4 * triangles)};
  for (int t = 0; t < triangles; t++) {
    int sign = t % 2 ? -1 : 1, first = t / 2 / side * row + t / 2 % side + t % 2 * (row + 1);
    int *corner = in->corners + 3 * t;
    corner[0] = first, corner[1] = first + sign, corner[2] = first + sign * row;
    fill(in->rest + 4 * t, 4, -0.1, 0.1);
    in->rest[4 * t] += sign, in->rest[4 * t + 3] += sign;
  }
  *nx = 2 * row * row;
  *x = NEW(double, *nx);
  fill(*x, *nx, -0.1, 0.1);
  for (int i = 0; i < row * row; i++) (*x)[2 * i] += i % row, (*x)[2 * i + 1] += i / row;
  return in;
}

double by_hand(const struct input *in, const double *restrict x, double *restrict dx) {
  double energy = 0;
  for (int t = 0; t < in->triangles; t++) {
    const int *corner = in->corners + 3 * t;
    const double *rest = in->rest + 4 * t;
    double f[2][2];
    deformation(x, corner, rest, f);
    double area = f[0][0] * f[1][1] - f[0][1] * f[1][0];
    double stretch = f[0][0] * f[0][0] + f[0][1] * f[0][1] + f[1][0] * f[1][0] + f[1][1] * f[1][1];
    energy += stretch / area + (area - 1) * (area - 1);
    for (int r = 0; r < 2; r++) {
      ADJOINT
      double inverse = 1 / area, darea = (2 * (area - 1) - stretch * inverse * inverse) * (1 - 2 * r);
      double left = 2 * inverse * f[r][0] + darea * f[1 - r][1], right = 2 * inverse * f[r][1] - darea * f[1 - r][0];
      double one = left * rest[0] + right * rest[1], other = left * rest[2] + right * rest[3];
      dx[2 * corner[0] + r] -= one + other, dx[2 * corner[1] + r] += one, dx[2 * corner[2] + r] += other;
    }
  }
  return energy;
}
#endif
