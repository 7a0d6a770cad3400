! ode.c of benches/gradients, in array syntax.
module ode
  use iso_c_binding
  implicit none
  type, bind(c) :: input
    integer(c_int) :: n, steps
    real(c_double) :: dt
  end type
contains
  pure integer function variable_count(in)
    type(input), intent(in) :: in
    variable_count = 2 * in%n
  end function

  subroutine lorenz96(n, u, forcing, rate)
    integer, value :: n
    real(8), intent(in) :: u(n), forcing(n)
    real(8), intent(out) :: rate(n)
    rate(1) = (u(2) - u(n - 1)) * u(n) - u(1) + forcing(1)
    rate(2) = (u(3) - u(n)) * u(1) - u(2) + forcing(2)
    rate(3:n - 1) = (u(4:) - u(:n - 3)) * u(2:n - 2) - u(3:n - 1) + forcing(3:n - 1)
    rate(n) = (u(1) - u(n - 2)) * u(n - 1) - u(n) + forcing(n)
  end subroutine

  subroutine objective(in, x, y)
    type(input), intent(in) :: in
    real(8), intent(in) :: x(*)
    real(8), intent(out) :: y
    real(8), dimension(in%n) :: u, trial, k1, k2, k3, k4
    real(8) :: dt
    integer :: n, t
    n = in%n
    dt = in%dt
    u = x(:n)
    do t = 1, in%steps
      call lorenz96(n, u, x(n + 1), k1)
      trial = u + dt / 2 * k1
      call lorenz96(n, trial, x(n + 1), k2)
      trial = u + dt / 2 * k2
      call lorenz96(n, trial, x(n + 1), k3)
      trial = u + dt * k3
      call lorenz96(n, trial, x(n + 1), k4)
      u = u + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    end do
    y = sum(0.5d0 * u * u)
  end subroutine

  include 'entry_points.inc'
end module
