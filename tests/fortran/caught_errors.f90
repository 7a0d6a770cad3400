! ad_try gives the text of a run-time error, or blanks.
module model
  use ad
  implicit none
  real(8) :: x, dx
contains
  subroutine jump(x, y)
    real(8), intent(in) :: x
    real(8), intent(out) :: y
    y = x * x
    if (x == 0) y = 1
  end subroutine

  subroutine slope()
    real(8) :: y, dy
    dx = 0
    dy = 1
    call ad_reverse(jump, ad_wrt, x, dx, ad_wrt, y, dy)
  end subroutine
end module

program main
  use model
  character(1000) :: message
  x = 0
  call ad_try(slope, message)
  if (index(message, 'caught_errors.f90:11:') == 0) error stop 1
  x = 3
  call ad_try(slope, message)
  if (message /= '' .or. dx /= 6) error stop 2
end program
