! Assumed shape, optional arguments, sections that are copied in and out, and an internal procedure.
module model
  implicit none
contains
  subroutine f(x, y)
    real(8) :: x(6), y
    real(8) :: v(6)
    v = x
    call square(v(1:6:2))
    y = weighted(v(6:1:-2)) + weighted(v, x(2)) + applied(scaled, x(3))
  contains
    real(8) function scaled(u)
      real(8), intent(in) :: u
      scaled = u * v(1) * x(4)
    end function
  end subroutine

  subroutine square(v)
    real(8) :: v(3)
    v = v**2
  end subroutine

  real(8) function weighted(v, weight)
    real(8), intent(in) :: v(0:)
    real(8), intent(in), optional :: weight
    weighted = v(0) * sum(v)
    if (present(weight)) weighted = weighted * weight
  end function

  real(8) function applied(g, u)
    real(8), external :: g
    real(8), intent(in) :: u
    applied = g(g(u))
  end function
end module
include 'case.inc'
