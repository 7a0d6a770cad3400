! Reductions are runtime calls at -O0, and mostly inline code at -O2.
module model
  implicit none
contains
  subroutine f(x, y)
    real(8) :: x(6), y
    real(8) :: a(2, 3)
    a = reshape(x, [2, 3])
    y = sum(x**2, mask=x > 0) + product(x(1:5:2)) + maxval(a) * minval(x) + norm2(x) + dot_product(x(1:3), x(4:6))
    y = y + sum(sum(a, dim=1)**2) + product(maxval(a, dim=2)) + sum(norm2(a, dim=1)) + x(maxloc(x, 1)) * count(x > 0)
  end subroutine
end module
include 'case.inc'
