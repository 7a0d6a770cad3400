subroutine smooth(n, x, y) bind(c)
  integer, value :: n
  real(8), intent(in) :: x(n)
  real(8), intent(out) :: y(n)
  real(8), allocatable :: shifted(:)
  shifted = cshift(x, 1)
  y = x * shifted / norm2(x)
end subroutine
