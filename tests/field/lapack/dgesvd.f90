! Three norms from the singular values of a matrix. Its size is past the crossover to the blocked reduction.
module job
  implicit none
  integer, parameter :: m = 170, n = 150, inputs = m * n, outputs = 3
contains
  subroutine start(a) bind(c)
    real(8), intent(inout) :: a(m, n)
    a = a + 0.2d0
  end subroutine

  subroutine evaluate(matrix, y) bind(c)
    real(8), intent(in) :: matrix(m, n)
    real(8), intent(out) :: y(outputs)
    real(8), allocatable :: a(:, :), work(:)
    real(8) :: sigma(n), no_u(1), no_vt(1), best_size(1)
    integer :: info
    a = matrix
    call dgesvd('N', 'N', m, n, a, m, sigma, no_u, 1, no_vt, 1, best_size, -1, info)
    allocate (work(int(best_size(1))))
    call dgesvd('N', 'N', m, n, a, m, sigma, no_u, 1, no_vt, 1, work, size(work), info)
    if (info /= 0) error stop 'dgesvd failed'
    y = [sigma(1), sum(sigma), 1 / sigma(n)]
  end subroutine
end module
