! Kinks that cancel and shortcuts, in array expressions and in loops, with every input on its tie.
program ties
  use ad
  implicit none
  real(8) :: x(3) = 0, dx(3), y, dy
  real(8), parameter :: gradient(3) = [1.5d0 + 3, 1.5d0 + 7, 1.5d0 + 11 + 0.5d0]
  integer :: i
  dx = 0
  dy = 1
  call ad_reverse(f, ad_wrt, x, dx, ad_wrt, y, dy)
  if (any(.not. abs(dx - gradient) < 1d-10)) error stop 'reverse'
  do i = 1, 3
    dx = 0
    dx(i) = 1
    call ad_forward(f, ad_wrt, x, dx, ad_wrt, y, dy)
    if (.not. abs(dy - gradient(i)) < 1d-10) error stop 'forward'
  end do
contains
  subroutine product(m, n, a, x, y)
    integer :: m, n, i, j
    real(8) :: a(m, *), x(*), y(*)
    do j = 1, n
      if (x(j) /= 0) then
        do i = 1, m
          y(i) = y(i) + x(j) * a(i, j)
        end do
      end if
    end do
  end subroutine

  subroutine f(x, y)
    real(8) :: x(3), y, a(2, 3), b(2)
    integer :: k
    a = reshape([(real(k, 8), k = 1, 6)], shape(a))
    b = 0
    call product(2, 3, a, x, b)
    y = sum(max(x, 0d0)) + sum(log(1 + exp(-abs(x)))) + sum(sign(log(1 + abs(x)), x)) + sum(b)
    if (x(3) == 0) then
      y = y + 1
    else
      y = y + (exp(x(3)) - 1) / x(3)
    end if
  end subroutine
end program
