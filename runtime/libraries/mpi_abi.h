/* MPI as one library and one language have it, chosen by OPEN_MPI and FORTRAN. adcc is built without either library.
 *
 * Open MPI's handles are addresses. Here they are integers, which the analyses do not follow. */
#pragma once
#include "../../c-headers/adcc/rules.h"
#include "library.h"

#pragma clang diagnostic ignored "-Wunused-parameter"

#if OPEN_MPI
typedef long Handle;
typedef struct { int source, tag, error, rest[3]; } Status;
#define HANDLE(open_mpi, mpich) ({ extern char ompi_##open_mpi; (Handle)&ompi_##open_mpi; })
#define EITHER(open_mpi, mpich) open_mpi
NOTHROW Handle MPI_Comm_f2c(int), MPI_Type_f2c(int), MPI_Op_f2c(int), MPI_Request_f2c(int);
NOTHROW int MPI_Request_c2f(Handle);
#else
typedef int Handle;
typedef struct { int rest[2], source, tag, error; } Status;
#define HANDLE(open_mpi, mpich) mpich
#define EITHER(open_mpi, mpich) mpich
#endif

enum {
  ANY_SOURCE = EITHER(-1, -2),
  PROC_NULL = EITHER(-2, -1),
  ANY_TAG = -1,
  UNDEFINED = -32766,
  TAG_UB = EITHER(0, 0x64400001),
  COMBINER_NAMED = EITHER(0, 1)
};
#define C_IN_PLACE ((void *)EITHER(1, -1))
#define WORLD HANDLE(mpi_comm_world, 0x44000000)
#define REQUEST_NULL HANDLE(request_null, 0x2c000000)
#define SUM HANDLE(mpi_op_sum, 0x58000003)
#define MIN HANDLE(mpi_op_min, 0x58000002)
#define MAX HANDLE(mpi_op_max, 0x58000001)
#define BYTE HANDLE(mpi_byte, 0x4c00010d)
#define INT HANDLE(mpi_int, 0x4c000405)
#define LONG HANDLE(mpi_long, 0x4c000807)
#define DOUBLE HANDLE(mpi_double, 0x4c00080b)

/* The predefined types by what they hold: X(Open MPI's name, MPICH's number). */
#define TYPES_OF_DOUBLES(X)                                                                 \
  X(mpi_double, 0x4c00080b) X(mpi_dblprec, 0x4c00081f) X(mpi_real8, 0x4c000829) X(mpi_dblcplex, 0x4c001022) \
  X(mpi_complex16, 0x4c00102a) X(mpi_c_double_complex, 0x4c001041) X(mpi_cxx_dblcplex, 0x4c001035)
#define TYPES_OF_FLOATS(X)                                                              \
  X(mpi_float, 0x4c00040a) X(mpi_real, 0x4c00041c) X(mpi_real4, 0x4c000427) X(mpi_cplex, 0x4c00081e) \
  X(mpi_complex8, 0x4c000828) X(mpi_c_float_complex, 0x4c000840) X(mpi_cxx_cplex, 0x4c000834)
#define TYPES_OF_INTEGERS(X)                                                                             \
  X(mpi_int, 0x4c000405) X(mpi_unsigned, 0x4c000406) X(mpi_long, 0x4c000807) X(mpi_unsigned_long, 0x4c000808) \
  X(mpi_long_long_int, 0x4c000809) X(mpi_integer, 0x4c00041b) X(mpi_integer8, 0x4c000831) X(mpi_logical, 0x4c00041d)

/* The types of a routine's parameters, and what they stand for. ROUTINE defines a model, and ORIGINAL ends one by
 * calling the library. */
#if FORTRAN
typedef const int *Int, *Object;
typedef int Request;
#define VALUE(x) (*(x))
#define ROUTINE(c, fortran, ...)                         \
  NOTHROW void mpi_##fortran##_(__VA_ARGS__, int *error); \
  void MODEL(mpi_##fortran##_)(__VA_ARGS__, int *error)
#define ORIGINAL(c, fortran, ...) return mpi_##fortran##_(__VA_ARGS__, error)
#define SUCCEED return (void)(*error = 0)
/* The sentinels of mpif.h lie in COMMON blocks. A single status can be written to whether or not it is ignored. */
extern int mpi_fortran_in_place_[1], mpi_fortran_statuses_ignore_[1], mpipriv1_[2], mpipriv2_[1];
#define IN_PLACE EITHER(mpi_fortran_in_place_, mpipriv1_ + 1)
#define IGNORED ((Status *)EITHER(mpi_fortran_statuses_ignore_, mpipriv2_))
#else
typedef int Int;
typedef Handle Object, Request;
#define VALUE(x) (x)
#define ROUTINE(c, fortran, ...)    \
  NOTHROW int MPI_##c(__VA_ARGS__); \
  int MODEL(MPI_##c)(__VA_ARGS__)
#define ORIGINAL(c, fortran, ...) return MPI_##c(__VA_ARGS__)
#define SUCCEED return 0
#define IN_PLACE C_IN_PLACE
#define IGNORED ((Status *)EITHER(0, 1))
#endif

/* What the program calls a handle, and what C does. The usual types and operations are known at compile time. */
#if FORTRAN && OPEN_MPI
typedef int Name;
#define TO_C(kind, name) MPI_##kind##_f2c(name)
#define FROM_C(request) MPI_Request_c2f(request)
#define NAMED(handle, number) number
#else
typedef Handle Name;
#define TO_C(kind, name) (name)
#define FROM_C(request) (request)
#define NAMED(handle, number) handle
#endif
#define NO_REQUEST NAMED(REQUEST_NULL, 0)

typedef int Query(void *, Status *), Release(void *), Cancel(void *, int);
NOTHROW int MPI_Comm_rank(Handle, int *), MPI_Comm_size(Handle, int *), MPI_Comm_test_inter(Handle, int *),
    MPI_Comm_get_attr(Handle, int, void *, int *), MPI_Barrier(Handle), MPI_Get_count(const Status *, Handle, int *),
    MPI_Status_set_elements(Status *, Handle, int), MPI_Status_set_cancelled(Status *, int),
    MPI_Type_size(Handle, int *), MPI_Type_free(Handle *), MPI_Type_get_extent(Handle, long *, long *),
    MPI_Type_get_true_extent(Handle, long *, long *), MPI_Type_get_envelope(Handle, int *, int *, int *, int *),
    MPI_Type_get_contents(Handle, int, int, int, int *, long *, Handle *),
    MPI_Pack(const void *, int, Handle, void *, int, int *, Handle),
    MPI_Grequest_start(Query *, Release *, Cancel *, void *, Handle *), MPI_Grequest_complete(Handle),
    MPI_Isend(const void *, int, Handle, int, int, Handle, Handle *),
    MPI_Issend(const void *, int, Handle, int, int, Handle, Handle *),
    MPI_Irecv(void *, int, Handle, int, int, Handle, Handle *), MPI_Wait(Handle *, Status *),
    MPI_Request_get_status(Handle, int *, Status *), MPI_Bcast(void *, int, Handle, int, Handle),
    MPI_Reduce(const void *, void *, int, Handle, Handle, int, Handle),
    MPI_Allreduce(const void *, void *, int, Handle, Handle, Handle),
    MPI_Reduce_scatter(const void *, void *, const int *, Handle, Handle, Handle),
    MPI_Gatherv(const void *, int, Handle, void *, const int *, const int *, Handle, int, Handle),
    MPI_Scatterv(const void *, const int *, const int *, Handle, void *, int, Handle, int, Handle),
    MPI_Allgatherv(const void *, int, Handle, void *, const int *, const int *, Handle, Handle),
    MPI_Alltoallv(const void *, const int *, const int *, Handle, void *, const int *, const int *, Handle, Handle);

/* Calls a function that no derivative passes through, and that the analyses need not look into. */
#define OPAQUE(f, ...) ad_apply(f, 0, 0, __VA_ARGS__)
#define BYTES_OUT(p) AD_OUT((char *)(p), sizeof *(p))
#define REMOTE(flag, p, count) __AD_ARRAY(flag | __AD_REMOTE, p, count)
