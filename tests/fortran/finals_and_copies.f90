! FINAL procedures and defined assignments run when, and in the order that, flang's own runtime runs them.
module model
  implicit none
  type leaf
    real(8) :: v = 0
  contains
    final :: wipe
  end type
  type pair
    type(leaf) :: first, second
  end type
  type, extends(pair) :: triple
    type(leaf) :: third
  end type
  type doubled
    real(8) :: v = 0
  contains
    procedure :: put
    generic :: assignment(=) => put
  end type
  type holder
    type(doubled) :: held
  end type
  real(8) :: history
contains
  impure elemental subroutine wipe(a)
    type(leaf), intent(inout) :: a
    history = 2 * history + a%v
    a%v = 0
  end subroutine

  elemental subroutine put(a, b)
    class(doubled), intent(inout) :: a
    type(doubled), intent(in) :: b
    a%v = 2 * b%v
  end subroutine

  real(8) function weighted(a)
    type(holder), intent(in) :: a(:)
    weighted = a(1)%held%v + 3 * a(2)%held%v
  end function

  subroutine copy(a, i, j)
    type(leaf) :: a(:)
    integer :: i, j
    a(i) = a(j)
  end subroutine

  subroutine f(x, y)
    real(8) :: x(6), y
    type(holder) :: holders(2)
    type(leaf) :: leaves(3)
    class(*), allocatable :: anything
    history = 0
    block
      type(triple) :: three
      three%first%v = x(1)
      three%second%v = x(2)
      three%third%v = x(3)
    end block
    allocate (leaf :: anything)
    select type (anything)
    type is (leaf)
      anything%v = x(4)
    end select
    anything = 'text'
    leaves%v = x(1:3)
    call copy(leaves, 2, 2)
    holders%held%v = x(5:6)
    y = history + sum(leaves%v * x(4:6)) + weighted((holders)) + x(3) * weighted(holders([2, 1]))
  end subroutine
end module
include 'case.inc'
