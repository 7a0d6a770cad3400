! Heat spreads through a plate whose conductivity depends on place and temperature. The ranks share it as a grid of tiles.
! The program finds how the final temperatures depend on the material, and checks that against differences.
module plate
  use mpi_f08
  implicit none
  integer, parameter :: cells = 24, steps = 50
  type(MPI_Comm) :: grid
  type(MPI_Datatype) :: row
  integer :: rank, nx, ny, corner(2), west, east, south, north
contains
  subroutine divide()
    integer :: ranks, tiles(2), place(2)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    tiles = 0
    call MPI_Dims_create(ranks, 2, tiles)
    call MPI_Cart_create(MPI_COMM_WORLD, 2, tiles, [.false., .false.], .true., grid)
    call MPI_Comm_rank(grid, rank)
    call MPI_Cart_coords(grid, rank, 2, place)
    call MPI_Cart_shift(grid, 0, 1, west, east)
    call MPI_Cart_shift(grid, 1, 1, south, north)
    corner = place * cells / tiles
    nx = (place(1) + 1) * cells / tiles(1) - corner(1)
    ny = (place(2) + 1) * cells / tiles(2) - corner(2)
    call MPI_Type_vector(ny, 1, nx + 2, MPI_DOUBLE_PRECISION, row)
    call MPI_Type_commit(row)
  end subroutine

  subroutine exchange_halos(u)
    real(8), intent(inout), asynchronous :: u(0:nx + 1, 0:ny + 1)
    type(MPI_Request) :: requests(8)
    call MPI_Irecv(u(0, 1), 1, row, west, 0, grid, requests(1))
    call MPI_Irecv(u(nx + 1, 1), 1, row, east, 0, grid, requests(2))
    call MPI_Irecv(u(1:nx, 0), nx, MPI_DOUBLE_PRECISION, south, 0, grid, requests(3))
    call MPI_Irecv(u(1:nx, ny + 1), nx, MPI_DOUBLE_PRECISION, north, 0, grid, requests(4))
    call MPI_Isend(u(1, 1), 1, row, west, 0, grid, requests(5))
    call MPI_Isend(u(nx, 1), 1, row, east, 0, grid, requests(6))
    call MPI_Isend(u(1:nx, 1), nx, MPI_DOUBLE_PRECISION, south, 0, grid, requests(7))
    call MPI_Isend(u(1:nx, ny), nx, MPI_DOUBLE_PRECISION, north, 0, grid, requests(8))
    call MPI_Waitall(8, requests, MPI_STATUSES_IGNORE)
  end subroutine

  ! Only rank 0's material counts. Every rank gets the result.
  subroutine simulate(material, energy)
    real(8), intent(in) :: material(3)
    real(8), intent(out) :: energy
    real(8) :: k(3), u(0:nx + 1, 0:ny + 1), x(nx, ny)
    integer :: i, j, t
    k = material
    call MPI_Bcast(k, 3, MPI_DOUBLE_PRECISION, 0, grid)
    u = 0
    do concurrent(j=1:ny, i=1:nx)
      x(i, j) = real(corner(1) + i, 8) / cells
      u(i, j) = sin(7 * x(i, j)) * cos(0.4d0 * (corner(2) + j))
    end do
    do t = 1, steps
      call exchange_halos(u)
      associate (middle => u(1:nx, 1:ny))
        middle = middle + 0.1d0 * exp(k(1) + k(2) * x + k(3) * middle) &
                 * (u(:nx - 1, 1:ny) + u(2:, 1:ny) + u(1:nx, :ny - 1) + u(1:nx, 2:) - 4 * middle)
      end associate
    end do
    energy = sum(u(1:nx, 1:ny)**2)
    call MPI_Allreduce(MPI_IN_PLACE, energy, 1, MPI_DOUBLE_PRECISION, MPI_SUM, grid)
  end subroutine
end module

program sensitivity
  use ad
  use plate
  implicit none
  real(8), parameter :: h = 1d-5
  real(8) :: material(3) = [0.1d0, -0.3d0, 0.2d0], gradient(3) = 0, energy, seed, above, below
  integer :: i
  call MPI_Init()
  call divide()

  ! The seeds of all ranks add up, so one of them seeds the result.
  seed = merge(1, 0, rank == 0)
  call ad_reverse(simulate, ad_wrt, material, gradient, ad_wrt, energy, seed)
  if (rank == 0) print '(a, f12.8, a, 3f13.8)', 'energy', energy, ', gradient', gradient

  do i = 1, 3
    call simulate(material + merge(h, 0d0, [1, 2, 3] == i), above)
    call simulate(material - merge(h, 0d0, [1, 2, 3] == i), below)
    if (rank == 0 .and. .not. abs(gradient(i) - (above - below) / (2 * h)) < 1d-6) error stop 'differences disagree'
  end do
  call MPI_Type_free(row)
  call MPI_Comm_free(grid)
  call MPI_Finalize()
end program
