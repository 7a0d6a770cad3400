! Derivative functions nest, and rules win over bodies.
module model
  use ad
contains
  real(8) function rough(x, n)
    real(8), intent(in) :: x
    integer, intent(in) :: n
    rough = anint(x**n)
  end function

  real(8) function rough_slope(x, n)
    real(8), intent(in) :: x
    integer, intent(in) :: n
    rough_slope = n * x**(n - 1)
  end function

  real(8) function frozen(x)
    real(8), intent(in) :: x
    frozen = x
  end function

  real(8) function area(r, h)
    real(8), intent(in) :: r, h
    area = rough(r, 3) * h * ad_stop(h)
  end function

  subroutine f(x, y)
    real(8) :: x, y
    y = rough(x, 2) * frozen(x)
  end subroutine
end module

subroutine with_host(gain)
  use ad
  real(8) :: gain
  procedure(scaled), pointer :: d
  call ad_differentiate(scaled, 0, d)
  call expect(d(2d0), 4 * gain)
contains
  real(8) function scaled(x)
    real(8), intent(in) :: x
    scaled = gain * x**2
  end function
end subroutine

program main
  use model
  procedure(area), pointer :: by_r, by_r_r, by_h
  real(8) :: x = 2, dx = 0, y, dy = 1
  call ad_partial(rough, 0, rough_slope)
  call ad_inactive(frozen)
  call ad_differentiate(area, 0, by_r)
  call ad_differentiate(by_r, 0, by_r_r)
  call ad_differentiate(area, 1, by_h)
  call expect(by_r(1d0, 2d0), 12d0)
  call expect(by_r_r(1d0, 2d0), 24d0)
  call expect(by_h(2d0, 3d0), 24d0)
  call ad_reverse(f, ad_wrt, x, dx, ad_wrt, y, dy)
  call expect(dx, 8d0)
  call with_host(1.5d0)
end program
include 'expect.inc'
