! 4D-Var on the Lorenz 96 model: finds the initial state and the forcing from readings of every other variable.
module lorenz96
  implicit none
  integer, parameter :: n = 12, steps = 20
  real(8), parameter :: dt = 0.02d0
  real(8) :: forcing, readings(n / 2, steps)
contains
  function tendency(x)
    real(8), intent(in) :: x(n)
    real(8) :: tendency(n)
    tendency = (cshift(x, 1) - cshift(x, -2)) * cshift(x, -1) - x + forcing
  end function

  subroutine observe(start, seen)
    real(8), intent(in) :: start(n)
    real(8), intent(out) :: seen(n / 2, steps)
    real(8) :: x(n)
    integer :: step
    x = start
    do step = 1, steps
      x = x + dt * tendency(x + dt / 2 * tendency(x))
      seen(:, step) = x(1::2)
    end do
  end subroutine

  subroutine misfit(start, cost)
    real(8), intent(in) :: start(n)
    real(8), intent(out) :: cost
    real(8) :: seen(n / 2, steps)
    call observe(start, seen)
    cost = sum((seen - readings)**2) / 2
  end subroutine
end module

program four_d_var
  use ad
  use lorenz96
  implicit none
  real(8) :: truth(n), x(n), dx(n), dforcing, cost, seed, velocity(n + 1)
  integer :: i

  truth = [(3 + 3 * sin(1.3d0 * i), i=1, n)]
  forcing = 8
  call observe(truth, readings)

  x = truth + 0.5d0 * cos(truth)
  forcing = 7
  velocity = 0
  do i = 1, 2000
    dx = 0
    dforcing = 0
    seed = 1
    call ad_reverse(misfit, ad_wrt, x, dx, ad_wrt, cost, seed, ad_wrt_global, forcing, dforcing)
    velocity = 0.9d0 * velocity - 0.01d0 * [dx, dforcing]
    x = x + velocity(:n)
    forcing = forcing + velocity(n + 1)
  end do
  print '(a, f6.4, a, f6.4)', 'forcing ', forcing, ', error of the initial state ', norm2(x - truth)
end program
