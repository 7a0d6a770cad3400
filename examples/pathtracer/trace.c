// A path tracer over an implicit surface. It writes a picture, and then compares normals at the points that it hit.
#include "scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WIDTH = 200, HEIGHT = 150, BOUNCES = 3, KEPT = 4096 };

static vec hits[KEPT];
static long hit_count;

static vec along(vec from, vec direction, double t) {
  return (vec){from.x + t * direction.x, from.y + t * direction.y, from.z + t * direction.z};
}
static double dot(vec a, vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static double between(double low, double high) { return low + (high - low) * drand48(); }

// Moves p along the ray to the surface, if there is one. The field is nearly the distance to it.
static int march(vec *p, vec direction) {
  for (int step = 0; step < 100 && dot(*p, *p) < 150; step++) {
    double distance = field(p->x, p->y, p->z);
    if (distance < 1e-3) return 1;
    *p = along(*p, direction, distance);
  }
  return 0;
}

static vec sky(vec direction) {
  double sun = dot(direction, unit((vec){-1, 1.2, -0.5})) > 0.8 ? 3.5 : 0;
  return (vec){0.3 + sun, 0.4 + 0.9 * sun, 0.6 + 0.7 * sun};
}

static vec radiance(vec p, vec direction) {
  vec filter = {1, 1, 1};
  for (int bounce = 0; march(&p, direction); bounce++) {
    if (bounce == BOUNCES) return (vec){0, 0, 0};
    hits[hit_count++ % KEPT] = p;
    vec normal = normal_by_adcc(p.x, p.y, p.z);
    double gold = fmin(1, fmax(0, 2 * p.y + 0.5));
    filter = (vec){filter.x * (0.6 + 0.35 * gold), filter.y * (0.6 + 0.05 * gold), filter.z * (0.6 - 0.35 * gold)};
    double z = between(-1, 1), angle = between(0, 2 * M_PI), r = sqrt(1 - z * z);
    direction = drand48() < 0.6 * gold ? along(direction, normal, -2 * dot(direction, normal))
                                       : unit(along(normal, (vec){r * cos(angle), r * sin(angle), z}, 1));
    p = along(p, normal, 4e-3);
  }
  vec light = sky(direction);
  return (vec){filter.x * light.x, filter.y * light.y, filter.z * light.z};
}

static void render(FILE *file, int samples) {
  vec eye = {0, 2, -3.8}, ahead = unit((vec){0, -1.8, 3.8}), right = {1, 0, 0}, up = {0, ahead.z, -ahead.y};
  fprintf(file, "P6 %d %d 255\n", WIDTH, HEIGHT);
  for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
    vec sum = {0, 0, 0};
    for (int sample = 0; sample < samples; sample++) {
      double u = (pixel % WIDTH + drand48() - WIDTH / 2) / WIDTH, v = (HEIGHT / 2 - pixel / WIDTH - drand48()) / WIDTH;
      sum = along(sum, radiance(eye, unit(along(along(ahead, right, u), up, v))), 1.0 / samples);
    }
    double channels[] = {sum.x, sum.y, sum.z};
    for (int k = 0; k < 3; k++) fputc(255 * sqrt(fmin(1, channels[k])), file);
  }
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

// Times one normal at a time, as the tracer asks for them. Returns the largest error of adcc's normals.
static double compare_normals(void) {
  static vec normals[3][KEPT];
  const char *names[] = {"by hand", "__ad_differentiate", "central differences"};
  vec (*volatile ways[])(double, double, double) = {normal_by_hand, normal_by_adcc, normal_by_differences};
  double best[3] = {INFINITY, INFINITY, INFINITY}, error[3] = {0};
  for (int round = 0; round < 3 * 60; round++) {
    double start = seconds();
    for (int i = 0; i < KEPT; i++) normals[round % 3][i] = ways[round % 3](hits[i].x, hits[i].y, hits[i].z);
    best[round % 3] = fmin(best[round % 3], seconds() - start);
  }
  printf("%-20s %10s %8s %14s\n", "normal", "ns", "ratio", "largest error");
  for (int way = 0; way < 3; way++) {
    for (int i = 0; i < KEPT; i++) {
      vec off = along(normals[way][i], normals[0][i], -1);
      if (!(sqrt(dot(off, off)) <= error[way])) error[way] = sqrt(dot(off, off));
    }
    printf("%-20s %10.1f %8.2f %14.1e\n", names[way], 1e9 * best[way] / KEPT, best[way] / best[0], error[way]);
  }
  return error[1];
}

int main(int count, char **arguments) {
  FILE *file = count == 3 && atoi(arguments[2]) > 0 ? fopen(arguments[1], "wb") : NULL;
  if (!file) return fputs("usage: trace PICTURE.ppm SAMPLES_PER_PIXEL\n", stderr), 2;
  render(file, atoi(arguments[2]));
  if (fclose(file)) return perror(arguments[1]), 1;
  printf("wrote %s\n", arguments[1]);
  return !(compare_normals() < 1e-12);
}
