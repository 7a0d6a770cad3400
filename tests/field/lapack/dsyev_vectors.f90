! The highest mode of a symmetric matrix, from its lower triangle. The order reaches the blocked code of dorgqr.
module job
  implicit none
  integer, parameter :: n = 150, inputs = n * n, outputs = 2
contains
  subroutine start(a) bind(c)
    real(8), intent(inout) :: a(n, n)
    a = a + 0.2d0
  end subroutine

  subroutine evaluate(matrix, y) bind(c)
    real(8), intent(in) :: matrix(n, n)
    real(8), intent(out) :: y(outputs)
    real(8), allocatable :: modes(:, :), work(:)
    real(8) :: eigenvalues(n)
    integer :: info
    modes = matrix
    allocate (work(66 * n))
    call dsyev('V', 'L', n, modes, n, eigenvalues, work, size(work), info)
    if (info /= 0) error stop 'dsyev failed'
    ! An even power, since the sign of a mode is arbitrary.
    y = [eigenvalues(n), sum(modes(:, n)**4)]
  end subroutine
end module
