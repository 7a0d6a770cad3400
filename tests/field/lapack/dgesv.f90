! A linear system with three right-hand sides, by its matrix and by them. The order spans three blocks of dgetrf.
module job
  implicit none
  integer, parameter :: n = 150, sides = 3, inputs = n * (n + sides), outputs = sides
contains
  subroutine start(system) bind(c)
    real(8), intent(inout) :: system(n, n + sides)
    integer :: i
    ! A large entry in each row and column, off the diagonal: well conditioned, but only with pivoting.
    do i = 1, n
      system(i, mod(7 * i, n) + 1) = 20
    end do
  end subroutine

  subroutine evaluate(system, squares) bind(c)
    real(8), intent(in) :: system(n, n + sides)
    real(8), intent(out) :: squares(sides)
    real(8), allocatable :: a(:, :), b(:, :)
    integer :: pivots(n), info
    a = system(:, :n)
    b = system(:, n + 1:)
    call dgesv(n, sides, a, n, pivots, b, n, info)
    if (info /= 0) error stop 'dgesv failed'
    squares = sum(b**2, dim=1)
  end subroutine
end module
