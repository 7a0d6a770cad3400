module model
  implicit none
contains
  subroutine head(x, y)
    real(8), intent(in) :: x
    real(8), intent(out) :: y
    real(8) :: h
    h = exp(x*x*x)
    y = sin(h*x)
  end subroutine

  subroutine total(x, n, limit, sum)
    integer, intent(in) :: n
    real(8), intent(in) :: x(n), limit
    real(8), intent(out) :: sum
    real(8) :: y
    integer :: i
    sum = 0
    do i = 1, n
      call head(x(i), y)
      sum = sum + y
      if (sum > limit) exit
    end do
  end subroutine
end module

program main
  use ad
  use model
  implicit none
  real(8) :: x(4) = [0.3d0, 0.5d0, 0.7d0, 0.9d0], direction(4) = [1, 2, 3, 4], gradient(4) = 0
  real(8) :: value, slope = 0, seed = 1
  call ad_forward(total, ad_wrt, x, direction, 4, 1.5d0, ad_wrt, value, slope)
  call ad_reverse(total, ad_wrt, x, gradient, 4, 1.5d0, ad_wrt, value, seed)
  print '(2f12.8)', value, slope
  print '(4f12.8)', gradient
end program
