! Type-bound procedures of a dynamic type, with a FINAL procedure that must run once.
module model
  implicit none
  type, abstract :: law
    real(8) :: k
  contains
    procedure(force_of), deferred :: force
  end type
  abstract interface
    real(8) function force_of(self, u)
      import
      class(law), intent(in) :: self
      real(8), intent(in) :: u
    end function
  end interface
  type, extends(law) :: cubic
    real(8) :: c
  contains
    procedure :: force => cubic_force
  end type
  type :: tally
    real(8) :: amount
  contains
    final :: add_up
  end type
  real(8) :: total
contains
  subroutine f(x, y)
    real(8) :: x(6), y
    class(law), allocatable :: a, b
    type(tally), allocatable :: t
    allocate (a, source=cubic(x(1), x(2)))
    b = a
    select type (b)
    type is (cubic)
      b%c = b%c * x(3)
    end select
    total = 0
    allocate (t)
    t%amount = x(6)**2
    deallocate (t)
    y = a%force(x(4)) * b%force(x(5)) + total
  end subroutine

  real(8) function cubic_force(self, u)
    class(cubic), intent(in) :: self
    real(8), intent(in) :: u
    cubic_force = self%k * u + self%c * u**3
  end function

  subroutine add_up(self)
    type(tally) :: self
    total = total + self%amount
  end subroutine
end module
include 'case.inc'
