! A first component lies where its variable does, and is not that variable. Arrays of derived types are replaced whole,
! and a marked module array is moved.
module model
  implicit none
  type state
    real(8), allocatable :: first(:), second(:)
  end type
  type(state) :: kept
  real(8), allocatable :: gain(:)
contains
  subroutine beside(x, y)
    real(8), allocatable, intent(in) :: x(:)
    real(8), intent(out) :: y
    y = x(1)**2*kept%second(1)
  end subroutine

  subroutine replace(all, y)
    type(state), allocatable, intent(inout) :: all(:)
    real(8), intent(out) :: y
    type(state), allocatable :: new(:)
    allocate (new(2))
    new(1)%first = all(1)%first**2
    new(2)%first = [3d0, all(1)%first]
    call move_alloc(new, all)
    y = all(1)%first(1)*all(2)%first(2)
  end subroutine

  subroutine square_gain(y)
    real(8), intent(out) :: y
    real(8), allocatable :: next(:)
    next = gain**2
    call move_alloc(next, gain)
    y = sum(gain)
  end subroutine

  include 'expect_arrays.inc'
end module

program main
  use ad
  use model
  implicit none
  type(state) :: dkept
  type(state), allocatable :: states(:), dstates(:)
  real(8), allocatable :: dgain(:)
  real(8) :: y, dy

  kept = state([2d0], [5d0]); dkept = state([0d0], [0d0]); dy = 1
  call ad_reverse(beside, ad_wrt, kept%first, dkept%first, ad_wrt, y, dy)
  call expect(dkept%first, [20d0])

  allocate (states(1), dstates(1))
  states(1)%first = [2d0]; dstates(1)%first = [0d0]; dy = 1
  call ad_reverse(replace, ad_wrt, states, dstates, ad_wrt, y, dy)
  call expect([y, dstates(1)%first], [8d0, 12d0])
  deallocate (states); allocate (states(1))
  states(1)%first = [2d0]; dstates(1)%first = [1d0]
  call ad_forward(replace, ad_wrt, states, dstates, ad_wrt, y, dy)
  call expect([dy, dstates(1)%first, dstates(2)%first], [12d0, 4d0, 0d0, 1d0])

  gain = [2d0, 3d0]; dgain = [0d0, 0d0]; dy = 1
  call ad_reverse(square_gain, ad_wrt, y, dy, ad_wrt_global, gain, dgain)
  call expect([gain, dgain], [4d0, 9d0, 4d0, 6d0])
  gain = [2d0, 3d0]; dgain = [1d0, 0d0]
  call ad_forward(square_gain, ad_wrt, y, dy, ad_wrt_global, gain, dgain)
  call expect([dy, dgain], [4d0, 4d0, 0d0])
end program
