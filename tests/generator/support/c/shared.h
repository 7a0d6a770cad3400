// What a random program and its trials mean, over the `real` and `single` that are defined before this.
enum { SIZE = 160, POOL = 5 * SIZE, FEW = 4, WORKSPACE = 33 * SIZE };

struct record { int count; single weight; real value; real *link; char tag; real pair[2]; };
struct point { real x, y; };
struct node { struct node *next; int key; real value; };
struct stack { real *data; int size, room; };
union word {
  real number;
  bits raw;
#ifdef __cplusplus
  ~word() {}
#endif
};

static real table[SIZE], total;
static int order[SIZE];
// Work memory that is older than the request, and unmarked.
static void *workspace;
#ifdef PLANT_FAULT
static inline real square(real x) { return x * ad_stop(x); }
#else
static inline real square(real x) { return x * x; }
#endif

// The arrays of a call lie in one of two pools, where they may overlap.
static real marked[POOL], unmarked[POOL];
struct trial { int n, m, steps, a, b, c, w; };
enum stream { MARKED, UNMARKED, GLOBAL, DIRECTION, SEED };

// A fixed number between -1 and 1. Index POOL belongs to the scalar of its stream.
static inline double noise(enum stream stream, int index) {
  unsigned mixed = (index + 1000u * stream + 1) * 2654435761u;
  mixed = (mixed ^ mixed >> 15) * 2246822519u;
  return (mixed >> 8) / 8388608.0 - 1;
}

#ifdef SHORT_OF_MEMORY
__attribute__((constructor)) static void run_short(void) { setenv("ADCC_MEMORY", "200", 1); }
#endif

static void allocate_workspace(void) { workspace = malloc(WORKSPACE * sizeof(real)); }

static void reset(void) {
  for (int i = 0; i < POOL; i++) marked[i] = noise(MARKED, i), unmarked[i] = noise(UNMARKED, i);
  for (int i = 0; i < SIZE; i++) table[i] = noise(GLOBAL, i), order[i] = i * i % 11;
  total = noise(GLOBAL, POOL);
}

static real weighted(const real *values, int count) {
  real sum = 0;
  for (int i = 0; i < count; i++) sum += noise(SEED, i) * values[i];
  return sum;
}

static real memory_checksum(void) {
  return weighted(marked, POOL) + 2 * weighted(unmarked, POOL) + 3 * weighted(table, SIZE) + total;
}
