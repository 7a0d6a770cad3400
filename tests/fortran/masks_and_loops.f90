! WHERE, FORALL and DO CONCURRENT, with overlapping sides.
module model
  implicit none
contains
  subroutine f(x, y)
    real(8) :: x(6), y
    real(8) :: v(6)
    integer :: i
    v = x
    where (v > 0)
      v = sqrt(v) * v(6:1:-1)
    elsewhere
      v = v**3
    end where
    v(2:6) = v(1:5) * x(2:6)
    forall (i=1:5) v(i) = v(i + 1) * x(i)
    do concurrent (i=1:6)
      v(i) = sin(v(i)) + x(i)
    end do
    y = sum(v * x)
  end subroutine
end module
include 'case.inc'
