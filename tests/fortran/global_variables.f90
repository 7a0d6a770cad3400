! Derivatives with respect to module and COMMON variables, one of which the procedure changes.
module model
  real(8) :: rate = 3
  real(8), allocatable :: weights(:)
contains
  subroutine f(x, y)
    real(8) :: x, y, skipped, gain
    common /tuning/ skipped, gain
    y = rate**2 * x * gain + sum(weights**2)
    gain = gain * rate
  end subroutine

  subroutine squared(x, y)
    real(8) :: x, y
    y = x * rate
  end subroutine
end module

program main
  use ad
  use model
  real(8) :: y, dy = 1, drate = 0, dweights(2) = 0, dgain = 10, skipped, gain
  common /tuning/ skipped, gain
  gain = 5
  weights = [1, 4]
  call ad_reverse(f, 2d0, ad_wrt, y, dy, ad_wrt_global, rate, drate, ad_wrt_global, weights, dweights, &
                  ad_wrt_global, gain, dgain)
  call expect(gain, 15d0)
  call expect(drate, 110d0)
  call expect(dgain, 48d0)
  call expect(dweights(2), 8d0)
  drate = 1
  dgain = 0
  call ad_forward(f, 2d0, ad_wrt, y, dy, ad_wrt_global, rate, drate, ad_wrt_global, gain, dgain)
  call expect(dy, 180d0)
  call expect(dgain, 15d0)
  ! A marked argument that the procedure also names.
  call ad_forward(squared, ad_wrt, rate, drate, ad_wrt, y, dy)
  call expect(dy, 6d0)
end program
include 'expect.inc'
