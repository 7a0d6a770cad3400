! Complex arithmetic calls libm and the runtime.
module model
  implicit none
contains
  subroutine f(x, y)
    real(8) :: x(6), y
    complex(8) :: z(3), w
    z = cmplx(x(1:3), x(4:6), 8)
    w = exp(z(1)) / sqrt(z(2)) + z(3)**3 + log(z(1)) * conjg(z(2)) + sum(z) * dot_product(z, z(3:1:-1))
    y = abs(w) + aimag(w) * real(z(1)**z(2))
  end subroutine
end module
include 'case.inc'
