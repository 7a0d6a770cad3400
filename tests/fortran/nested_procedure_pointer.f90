! Assignment copies the procedure pointers of a component that has allocatables too.
module model
  implicit none
  type law
    real(8), allocatable :: weights(:)
    procedure(square), pointer, nopass :: apply => null()
  end type
  type material
    type(law) :: stress
  end type
contains
  real(8) function square(x)
    real(8), intent(in) :: x
    square = x**2
  end function

  real(8) function cube(x)
    real(8), intent(in) :: x
    cube = x**3
  end function

  subroutine f(x, y)
    real(8) :: x(6), y
    type(material) :: a, b
    a%stress%weights = x
    a%stress%apply => square
    b%stress%apply => cube
    b = a
    y = b%stress%apply(x(2)) * sum(b%stress%weights)
  end subroutine
end module

include 'case.inc'
