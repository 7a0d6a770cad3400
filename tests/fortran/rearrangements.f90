! The intrinsics that only move reals must move their derivatives alike.
module model
  implicit none
contains
  subroutine f(x, y)
    real(8) :: x(6), y
    real(8) :: a(2, 3), b(3, 3), v(6)
    a = reshape(x, [2, 3], order=[2, 1])
    b = matmul(transpose(a), cshift(a, 1, dim=2)) * spread(x(1:3), 2, 3)
    v = eoshift(x, 2, x(1)) * cshift(x, -1) + unpack(pack(x, x > 0)**2, x > 0, x)
    y = sum(matmul(b, v(1:3)) * v(4:6)) + modulo(x(3), x(1)) * mod(x(4), x(2)) + sum(merge(x, v, x > 1))
  end subroutine
end module
include 'case.inc'
