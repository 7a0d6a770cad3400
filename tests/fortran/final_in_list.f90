! A list with a FINAL procedure is assigned its own tail.
module model
  implicit none
  type node
    real(8) :: v = 0
    type(node), allocatable :: next
  contains
    final :: wipe
  end type
contains
  subroutine wipe(a)
    type(node), intent(inout) :: a
    a%v = 0
  end subroutine

  subroutine f(x, y)
    real(8) :: x(6), y
    type(node) :: list
    allocate (list%next)
    list%v = x(1)
    list%next%v = x(2) * x(3)
    list = list%next
    y = list%v + x(4)
  end subroutine
end module
include 'case.inc'
