! Assignment copies allocatable components deeply, and pointer components shallowly.
module model
  implicit none
  type :: field
    integer :: id = 3
    real(8) :: weight = 0.5d0
    real(8), allocatable :: values(:)
    real(8), pointer :: shared => null()
  end type
  type :: pair
    type(field) :: part(2)
  end type
contains
  subroutine f(x, y)
    real(8) :: x(6), y
    type(pair) :: a, b
    real(8), target :: scale
    scale = x(1)
    a%part(1)%values = x(1:3)
    a%part(1)%shared => scale
    a%part(2) = field(1, x(4), x(5:6)**2)
    b = a
    a%part(1)%values = a%part(1)%values * x(6)
    scale = scale * x(2)
    y = sum(a%part(1)%values * b%part(1)%values) * b%part(1)%shared * b%part(1)%weight
    y = y + b%part(2)%weight * sum(b%part(2)%values) * b%part(1)%id
  end subroutine
end module
include 'case.inc'
