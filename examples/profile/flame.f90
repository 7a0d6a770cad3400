! Heat spreads along a rod and feeds a reaction. One line takes most of the gradient's time, and most of its tape.
module rod
  implicit none
  integer, parameter :: cells = 500, steps = 2000
contains
  subroutine diffuse(heat)
    real(8), intent(inout) :: heat(cells)
    heat(2:cells - 1) = 0.5d0 * heat(2:cells - 1) + 0.25d0 * (heat(1:cells - 2) + heat(3:cells))
  end subroutine

  subroutine react(heat, barrier)
    real(8), intent(inout) :: heat(cells)
    real(8), intent(in) :: barrier
    integer :: i
    do i = 1, cells
      heat(i) = heat(i) + 1d-3 * exp(-barrier / heat(i)) * heat(i)**0.7d0 ! the planted line
    end do
  end subroutine

  subroutine burn(barrier, total)
    real(8), intent(in) :: barrier
    real(8), intent(out) :: total
    real(8) :: heat(cells)
    integer :: step
    heat = 1
    heat(cells / 2) = 5
    do step = 1, steps
      call diffuse(heat)
      call react(heat, barrier)
    end do
    total = sum(heat)
  end subroutine
end module

program flame
  use ad
  use rod
  implicit none
  real(8) :: barrier, total, slope, seed
  integer :: run
  do run = 1, 10
    barrier = 2
    slope = 0
    seed = 1
    call ad_reverse(burn, ad_wrt, barrier, slope, ad_wrt, total, seed)
  end do
  print '(a, f0.3, a, f0.3)', 'total ', total, ', slope ', slope
end program
