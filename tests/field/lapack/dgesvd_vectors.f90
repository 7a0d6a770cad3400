! The best approximation of rank 1 to a matrix so tall that dgesvd starts with a blocked QR factorisation.
module job
  implicit none
  integer, parameter :: m = 230, n = 135, inputs = m * n, outputs = 1
contains
  subroutine start(a) bind(c)
    real(8), intent(inout) :: a(m, n)
    a = a + 0.2d0
  end subroutine

  subroutine evaluate(matrix, sum_of_cubes) bind(c)
    real(8), intent(in) :: matrix(m, n)
    real(8), intent(out) :: sum_of_cubes(outputs)
    real(8), allocatable :: a(:, :), u(:, :), vt(:, :), work(:)
    real(8) :: sigma(n)
    integer :: info
    a = matrix
    allocate (u(m, n), vt(n, n), work(n * n + 70 * m))
    call dgesvd('S', 'S', m, n, a, m, sigma, u, m, vt, n, work, size(work), info)
    if (info /= 0) error stop 'dgesvd failed'
    sum_of_cubes = sigma(1)**3 * sum(u(:, 1)**3) * sum(vt(1, :)**3)
  end subroutine
end module
