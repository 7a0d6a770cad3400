! flang passes hidden lengths, sections, and elements that stand for arrays.
! flags: -lopenblas
module model
contains
  subroutine f(x, y)
    real(8) :: x(6), y, a(3, 3), b(2, 3), ddot
    integer :: pivots(3), info, i
    b = reshape(x, [2, 3])
    a = reshape([(merge(2, 0, mod(i, 4) == 1), i = 1, 9)], [3, 3])
    call dgemm('Transposed', 'No', 3, 3, 2, x(1), b, 2, b, 2, 1d0, a, 3)
    call dgesv(3, 1, a, 3, pivots, x(4), 3, info)
    call dscal(2, x(2), b(:, 2), 1)
    y = ddot(3, b(2, :), 1, x(4), 1) + log(abs(a(3, 3)))
  end subroutine
end module
include '../fortran/case.inc'
