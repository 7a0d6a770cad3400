! One marked value with allocatable components is assigned to another of the same shape, which keeps its blocks.
module model
  implicit none
  type state
    real(8), allocatable :: u(:), old(:)
    real(8) :: p(2)
  end type
contains
  subroutine f(s, t, y)
    type(state) :: s, t
    real(8) :: y
    s%old = s%u
    t = s
    y = sum(s%u * t%old) + 2 * sum(s%p * t%p)
  end subroutine
end module

program main
  use model
  use ad
  implicit none
  type(state) :: s, ds, t, dt
  real(8) :: y, dy = 1
  s = state([2d0, 3d0], [0d0, 0d0], [4d0, 5d0])
  ds = state([0d0, 0d0], [0d0, 0d0], [0d0, 0d0])
  t = ds
  dt = ds
  call ad_reverse(f, ad_wrt, s, ds, ad_wrt, t, dt, ad_wrt, y, dy)
  if (y /= 95 .or. any(ds%u /= [4, 6]) .or. any(ds%p /= [16, 20])) error stop 'wrong gradient'
  if (any(ds%old /= 0) .or. any(dt%old /= 0) .or. any(dt%p /= 0)) error stop 'an overwritten value has an adjoint'
end program
