! Diffusion on a ring of 12 cells that the ranks share. Its gradient must equal that of the whole ring on one rank.
module ring
#ifdef MODULE
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer, parameter :: cells = 12
contains
  subroutine step(u)
    real(8), intent(inout) :: u(0:)
    integer :: n
    n = size(u) - 2
    u(1:n) = u(1:n) + 0.1d0 * (u(:n - 1) - 2 * u(1:n) + 1.5d0 * u(2:)) * (1 + u(1:n)**2)
  end subroutine

  subroutine serial(start, cost)
    real(8) :: start(cells), cost, u(0:cells + 1)
    integer :: t
    u(1:cells) = start
    do t = 1, 3
      u(0) = u(cells)
      u(cells + 1) = u(1)
      call step(u)
    end do
    cost = sum(u(1:cells)**2) * maxval(u(1:cells))
  end subroutine

  subroutine parallel(start, cost)
    real(8) :: start(cells), cost, u(0:cells + 1), squares, top
    integer :: t, n, rank, ranks, requests(2), status(mpi_status_size), error
    call mpi_comm_rank(mpi_comm_world, rank, error)
    call mpi_comm_size(mpi_comm_world, ranks, error)
    n = cells / ranks
    call mpi_scatter(start, n, mpi_double_precision, u(1), n, mpi_double_precision, 0, mpi_comm_world, error)
    do t = 1, 3
      call mpi_irecv(u(0), 1, mpi_real8, mpi_any_source, 1, mpi_comm_world, requests(1), error)
      call mpi_isend(u(n), 1, mpi_real8, mod(rank + 1, ranks), 1, mpi_comm_world, requests(2), error)
      call mpi_sendrecv(u(1), 1, mpi_real8, mod(rank + ranks - 1, ranks), 2, u(n + 1), 1, mpi_real8, &
                        mod(rank + 1, ranks), 2, mpi_comm_world, status, error)
      call mpi_waitall(2, requests, mpi_statuses_ignore, error)
      if (status(mpi_tag) /= 2 .or. any(requests /= mpi_request_null)) error stop 2
      call step(u(:n + 1))
    end do
    squares = sum(u(1:n)**2)
    call mpi_allreduce(mpi_in_place, squares, 1, mpi_double_precision, mpi_sum, mpi_comm_world, error)
    call mpi_allreduce(maxval(u(1:n)), top, 1, mpi_double_precision, mpi_max, mpi_comm_world, error)
    cost = squares * top
  end subroutine
end module

program compare
  use ad
  use ring
  implicit none
  real(8) :: start(cells), want(cells), got(cells), cost, seed
  integer :: i, rank, error
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  start = [(sin(1d0 * i * i), i = 1, cells)]
  want = 0
  seed = 1
  call ad_reverse(serial, ad_wrt, start, want, ad_wrt, cost, seed)
  got = 0
  seed = merge(1, 0, rank == 0)
  call ad_reverse(parallel, ad_wrt, start, got, ad_wrt, cost, seed)
  if (rank == 0 .and. .not. all(abs(got - want) < 1d-12)) error stop 1
  got = start
  call ad_forward(parallel, ad_wrt, start, got, ad_wrt, cost, seed)
  if (.not. abs(seed - dot_product(want, start)) < 1d-12) error stop 1
  call mpi_finalize(error)
end program
