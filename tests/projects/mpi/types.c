// Seeded random datatypes of every kind. The library itself says which elements they send, and which a short message fills.
#include "judge.h"

enum { ROOM = 1 << 16, MIDDLE = ROOM / 2, KINDS = 12 };

// A message may not end within a complex number.
static int is_short;

static int below(int limit) { return rand() % limit; }

static MPI_Datatype random_type(int depth) {
  if (!depth) return below(3) || is_short ? MPI_DOUBLE : MPI_C_DOUBLE_COMPLEX;
  MPI_Datatype part = random_type(depth - 1), parts[] = {part, random_type(0), part}, type;
  MPI_Aint lower, extent;
  MPI_Type_get_extent(part, &lower, &extent);
  int count = 1 + below(3), length = 1 + below(2), order = below(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
  int lengths[] = {1 + below(2), below(3), 1}, places[] = {6, below(2), 4}, sizes[] = {3 + below(3), 4}, grid[] = {2, 2};
  int kinds[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, length};
  MPI_Aint bytes[] = {-4 * extent, 8 * extent + 32, 0};
  switch (below(KINDS)) {
  case 0: MPI_Type_dup(part, &type); break;
  case 1: MPI_Type_contiguous(count, part, &type); break;
  case 2: MPI_Type_vector(count, length, 2 + below(2), part, &type); break;
  case 3: MPI_Type_create_hvector(count, length, -2 * extent, part, &type); break;
  case 4: MPI_Type_indexed(count, lengths, places, part, &type); break;
  case 5: MPI_Type_create_hindexed(count, lengths, bytes, part, &type); break;
  case 6: MPI_Type_create_indexed_block(count, length, places, part, &type); break;
  case 7: MPI_Type_create_hindexed_block(count, length, bytes, part, &type); break;
  case 8: MPI_Type_create_struct(count, lengths, bytes, parts, &type); break;
  case 9: MPI_Type_create_subarray(2, sizes, (int[]){length, count}, (int[]){1, below(2)}, order, part, &type); break;
  case 10: MPI_Type_create_darray(4, below(4), 2, sizes, kinds, blocks, grid, order, part, &type); break;
  default: MPI_Type_create_resized(part, lower, extent + 8 * count, &type);
  }
  if (depth > 1) MPI_Type_free(&part);
  return type;
}

static double dense[ROOM], spread[ROOM], moved[ROOM], tangent[ROOM];

static void there_and_back(const double *from, double *to, MPI_Datatype type, int reals) {
  MPI_Sendrecv(from + MIDDLE, 2, type, 0, 0, dense, reals, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  for (int i = 0; i < reals; i++) dense[i] *= i + 2;
  MPI_Sendrecv(dense, is_short ? reals - reals / 3 : reals, MPI_DOUBLE, 0, 0, to + MIDDLE, 2, type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void judge_all(const double *x) {
  static double wanted[ROOM];
  for (int i = 0; i < ROOM; i++) spread[i] = i;
  for (int seed = 0, bytes; seed < 300; seed++) {
    MPI_Datatype type = (srand(seed), is_short = seed % 3, random_type(1 + seed % 2));
    MPI_Type_commit(&type), MPI_Type_size(type, &bytes);
    for (int i = 0; i < ROOM; i++) wanted[i] = moved[i] = tangent[i] = 0;
    there_and_back(spread, wanted, type, bytes / 4);
    __ad_forward(there_and_back, AD_WRT(spread, spread), AD_WRT(moved, tangent), type, bytes / 4);
    for (int i = 0; i < ROOM; i++)
      if (moved[i] != wanted[i] || tangent[i] != wanted[i]) return (void)(failures++, printf("seed %d differs at %d\n", seed, i - MIDDLE));
    MPI_Type_free(&type);
  }
}
