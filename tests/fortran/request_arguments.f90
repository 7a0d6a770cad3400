! A request passes each argument the way its procedure takes it.
module model
  type :: state
    integer :: steps
    real(8), allocatable :: u(:)
  end type
contains
  subroutine f(a, s, label, gain, g, y, offset)
    real(8) :: a(:, :), y
    class(state) :: s
    character(*) :: label
    real(8), value :: gain
    real(8), external :: g
    real(8), optional :: offset(:)
    y = gain * len(label) * g(a(2, 2)) * s%u(s%steps)
    if (present(offset)) y = y + offset(2) * a(1, 1)
    a(1, 2) = a(1, 2)**2
  end subroutine

  subroutine apply(g, x)
    real(8), external :: g
    real(8) :: x
    x = g(x)
  end subroutine

  subroutine h(a, s, label, gain, y, offset)
    real(8) :: a(:, :), y
    type(state) :: s
    character(*) :: label
    real(8), value :: gain
    real(8), optional :: offset(:)
    call f(a, s, label, gain, cube, y, offset)
  end subroutine

  real(8) function cube(x)
    real(8) :: x
    cube = x**3
  end function
end module

program main
  use ad
  use model
  real(8) :: a(4, 2), da(4, 2), y, dy, gain, dgain
  real(8), allocatable :: unallocated(:)
  type(state) :: s, ds
  a = 2
  da = 0
  da(1, 2) = 1
  s = state(2, [1d0, 5d0])
  ds = state(0, [0d0, 0d0])
  gain = 0.5d0
  dgain = 0
  dy = 1
  call ad_reverse(h, ad_wrt, a(1:3:2, :), da(1:3:2, :), ad_wrt, s, ds, 'abc', ad_wrt, gain, dgain, ad_wrt, y, dy, [1d0, 7d0])
  call expect(y, 74d0)
  call expect(a(1, 2), 4d0)
  call expect(da(1, 2), 4d0)
  call expect(da(3, 2), 90d0)
  call expect(da(1, 1), 7d0)
  call expect(ds%u(2), 12d0)
  call expect(dgain, 120d0)
  call ad_forward(h, a(1:3:2, :), ad_wrt, s, ds, 'ab', 1d0, ad_wrt, y, dy, unallocated)
  call expect(dy, 16 * 12d0)
  y = 2
  dy = 1
  call ad_forward(apply, cube, ad_wrt, y, dy)
  call expect(dy, 12d0)
end program
include 'expect.inc'
