! The library's SUM is compensated, so its value and its slope come from two sums. A trial must move the value too.
module model
contains
  subroutine f(x, y)
    real(8) :: x(:), y
    real(8) :: total
    y = x(1)
    total = sum(x(3:1:-1))
    if (total /= 0) y = y + total * cos(x(2))
    call add_total(x, y)
  end subroutine

  subroutine add_total(x, y)
    real(8) :: x(:), y, total
    total = sum(x)
    if (total == 0) return
    y = y + sin(total) * exp(x(3))
  end subroutine
end module

program main
  use ad
  use model
  real(8) :: x(3) = [1, -3, 2], dx(3) = 0, y, dy = 1, slope
  slope = cos(-3d0) + exp(2d0)
  call ad_reverse(f, ad_wrt, x, dx, ad_wrt, y, dy)
  if (any(.not. abs(dx - slope - [1, 0, 0]) < 1d-8)) error stop 'reverse'
  dx = [0, 1, 0]
  call ad_forward(f, ad_wrt, x, dx, ad_wrt, y, dy)
  if (.not. abs(dy - slope) < 1d-8) error stop 'forward'
end program
