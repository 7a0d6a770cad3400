! heat.c of benches/gradients, in array syntax.
module heat
  use iso_c_binding
  implicit none
  type, bind(c) :: input
    integer(c_int) :: n, steps
    real(c_double) :: dt
    type(c_ptr) :: target
  end type
contains
  pure integer function variable_count(in)
    type(input), intent(in) :: in
    variable_count = in%n**2 + 2
  end function

  elemental real(8) function flux(here, there, a, b)
    real(8), intent(in) :: here, there, a, b
    flux = (a + b * (0.5d0 * (here + there))**2) * (there - here)
  end function

  subroutine diffuse(n, steps, dt, start, a, b, goal, y)
    integer, value :: n, steps
    real(8), value :: dt, a, b
    real(8), intent(in) :: start(n, n), goal(n, n)
    real(8), intent(out) :: y
    real(8) :: u(n, n), next(n, n)
    integer :: t, m
    m = n - 1
    u = 0
    u(2:m, 2:m) = start(2:m, 2:m)
    do t = 1, steps
      next(2:m, 2:m) = u(2:m, 2:m) + dt * (flux(u(2:m, 2:m), u(:m - 1, 2:m), a, b) + flux(u(2:m, 2:m), u(3:, 2:m), a, b) &
                                           + flux(u(2:m, 2:m), u(2:m, :m - 1), a, b) + flux(u(2:m, 2:m), u(2:m, 3:), a, b))
      u(2:m, 2:m) = next(2:m, 2:m)
    end do
    y = sum((u - goal)**2)
  end subroutine

  subroutine objective(in, x, y)
    type(input), intent(in) :: in
    real(8), intent(in) :: x(*)
    real(8), intent(out) :: y
    real(8), pointer, contiguous :: goal(:)
    call c_f_pointer(in%target, goal, [in%n**2])
    call diffuse(in%n, in%steps, in%dt, x, x(in%n**2 + 1), x(in%n**2 + 2), goal, y)
  end subroutine

  include 'entry_points.inc'
end module
