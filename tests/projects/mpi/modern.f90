! What `mpi_f08` has beyond `mpif.h`: handles, statuses, keywords, and an error code that may be left out.
module modern
  use mpi_f08
  implicit none
  real(8), allocatable :: halo(:)
  type(MPI_Request) :: lasting(2)
contains
  subroutine f(x, work, y)
    real(8) :: x(2), work(4), y
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    integer :: index
    work(1:2) = x**2
    call MPI_Startall(2, lasting)
    call MPI_Waitany(2, lasting, index, status)
    call MPI_Waitall(2, lasting, MPI_STATUSES_IGNORE)
    call MPI_Sendrecv_replace(halo(2:1:-1), 2, MPI_REAL8, 0, 4, 0, MPI_ANY_TAG, MPI_COMM_SELF, status)
    call MPI_Iscan(halo(1) * halo(2), y, 1, MPI_REAL8, MPI_SUM, MPI_COMM_SELF, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_F_sync_reg(y)
    if (request /= MPI_REQUEST_NULL .or. status%MPI_TAG /= 4 .or. index < 1) error stop 1
  end subroutine
end module

program main
  use ad
  use modern
  implicit none
  real(8) :: x(2) = [2, 3], dx(2) = 0, work(4), y, seed = 1
  character(MPI_MAX_OBJECT_NAME) :: name
  integer :: length, error
  call MPI_Init_thread(MPI_THREAD_SINGLE, length)
  call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, ierror=error)
  if (name(:length) /= 'MPI_COMM_WORLD' .or. error /= MPI_SUCCESS) error stop 2
  call MPI_Sizeof(x, length)
  if (length /= 8 .or. .not. any([MPI_SUM, MPI_MAX] == MPI_MAX)) error stop 3
  if (command_argument_count() > 0) call MPI_Irecv(work(::2), 2, MPI_REAL8, 0, 0, MPI_COMM_SELF, lasting(1))

  allocate (halo(2))
  call MPI_Send_init(work, 2, MPI_REAL8, dest=0, tag=0, comm=MPI_COMM_SELF, request=lasting(1))
  call MPI_Recv_init(halo, 2, MPI_REAL8, 0, 0, MPI_COMM_SELF, lasting(2))
  call ad_reverse(f, ad_wrt, x, dx, work, ad_wrt, y, seed)
  if (y /= 36 .or. any(dx /= [36, 24])) error stop 4
  call MPI_Request_free(lasting(1))
  call MPI_Request_free(lasting(2))
  call MPI_Finalize()
end program
