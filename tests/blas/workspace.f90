! A query for the size of work space, a work array that also holds active values, and least squares at the identity.
! flags: -lopenblas
module model
contains
  subroutine f(x, y)
    real(8) :: x(6), y, a(3, 3), w(3), best(1), b(3)
    real(8), allocatable :: work(:)
    integer :: info, i
    a = reshape([x(1:3), x(2), x(4:5), x(3), x(5:6)], [3, 3])
    call dsyev('Vectors', 'Upper', 3, a, 3, w, best, -1, info)
    allocate(work(int(best(1))))
    work(1:6) = x
    y = work(1) * work(2)
    call dsyev('Vectors', 'Upper', 3, a, 3, w, work, size(work), info)
    y = y + work(1) * 1d-3 + w(1) * a(2, 3)**2

    a = reshape([(merge(1, 0, mod(i, 4) == 1) + (x(1 + mod(i, 2)) - merge(1.3d0, 0.7d0, mod(i, 2) == 1)) * i, i = 1, 9)], [3, 3])
    b = x(4:6)
    call dgels('N', 3, 3, 1, a, 3, b, 3, work, size(work), info)
    y = y + 0.1d0 * b(1) * b(3)
  end subroutine
end module
include '../fortran/case.inc'
