! The largest eigenvalue of a symmetric matrix. The order is past the crossover to the blocked reduction.
module job
  implicit none
  integer, parameter :: n = 150, inputs = n * n, outputs = 1
contains
  subroutine start(a) bind(c)
    real(8), intent(inout) :: a(n, n)
    a = a + 0.2d0  ! Parts the largest eigenvalue from the next, for the sake of the differences.
  end subroutine

  subroutine evaluate(matrix, largest) bind(c)
    real(8), intent(in) :: matrix(n, n)
    real(8), intent(out) :: largest(outputs)
    real(8), allocatable :: a(:, :), work(:)
    real(8) :: eigenvalues(n), best_size(1)
    integer :: info
    a = matrix
    call dsyev('N', 'U', n, a, n, eigenvalues, best_size, -1, info)
    allocate (work(int(best_size(1))))
    call dsyev('N', 'U', n, a, n, eigenvalues, work, size(work), info)
    if (info /= 0) error stop 'dsyev failed'
    largest = eigenvalues(n)
  end subroutine
end module
