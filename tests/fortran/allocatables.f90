! Arrays that are reallocated, moved and pointed at.
module model
  implicit none
  real(8), allocatable :: kept(:)
contains
  subroutine f(x, y)
    real(8) :: x(6), y
    real(8), allocatable, target :: a(:), b(:)
    real(8), pointer :: p(:), square(:, :)
    a = x(1:2)**2
    a = [a, x(3:4) * a]
    call move_alloc(a, b)
    square(1:2, 1:2) => b
    allocate (p(0:2), source=x(2:6:2))
    kept = p * square(2, 1)
    deallocate (p)
    p => b(1:4:2)
    y = sum(kept**2) + p(1) * p(2) + square(2, 2)
  end subroutine
end module
include 'case.inc'
