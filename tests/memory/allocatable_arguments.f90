! Allocatable and pointer arguments are marked, grown with move_alloc, and swapped.
module model
  implicit none
  type state
    real(8), allocatable :: now(:), next(:)
  end type
  real(8), allocatable :: gain(:)
contains
  subroutine grow(x, y)
    real(8), allocatable, intent(inout) :: x(:)
    real(8), intent(out) :: y
    real(8), allocatable :: longer(:)
    allocate (longer(size(x) + 1))
    longer(:size(x)) = x
    longer(size(x) + 1) = product(x)
    call move_alloc(longer, x)
    y = sum(x**2)
  end subroutine

  subroutine through_pointer(x, y)
    real(8), pointer, intent(in) :: x(:)
    real(8), intent(out) :: y
    y = x(lbound(x, 1))*x(ubound(x, 1))**2
  end subroutine

  subroutine steps(s, n, y)
    type(state), intent(inout) :: s
    integer, intent(in) :: n
    real(8), intent(out) :: y
    real(8), allocatable :: held(:)
    integer :: i
    do i = 1, n
      s%next = s%now**2
      call move_alloc(s%now, held)
      call move_alloc(s%next, s%now)
      call move_alloc(held, s%next)
    end do
    y = sum(s%now)
  end subroutine

  subroutine by_name(y)
    real(8), intent(out) :: y
    y = gain(1)*gain(2)**2
  end subroutine

  include 'expect_arrays.inc'
end module

program main
  use ad
  use model
  implicit none
  real(8), allocatable :: x(:), dx(:)
  real(8), target :: all(5) = [2, 0, 0, 0, 3], dall(5) = 0
  real(8), pointer :: p(:), dp(:)
  real(8) :: y, dy
  type(state) :: s, ds
  integer :: n

  x = [2d0, 3d0]; dx = [0d0, 0d0]; dy = 1
  call ad_reverse(grow, ad_wrt, x, dx, ad_wrt, y, dy)
  call expect(x, [2d0, 3d0, 6d0])
  call expect(dx, [40d0, 30d0])
  x = [2d0, 3d0]; dx = [1d0, 0d0]
  call ad_forward(grow, ad_wrt, x, dx, ad_wrt, y, dy)
  call expect([dy, dx], [40d0, 1d0, 0d0, 3d0])

  p => all(::2); dp => dall(::2); dy = 1
  call ad_reverse(through_pointer, ad_wrt, p, dp, ad_wrt, y, dy)
  call expect(dall, [9d0, 0d0, 0d0, 0d0, 12d0])
  call ad_forward(through_pointer, ad_wrt, p, dp, ad_wrt, y, dy)
  call expect([dy], [225d0])

  do n = 1, 2
    s = state([1.5d0], [0d0]); ds = state([0d0], [0d0]); dy = 1
    call ad_reverse(steps, ad_wrt, s, ds, n, ad_wrt, y, dy)
    call expect([ds%now, ds%next], [2**n*1.5d0**(2**n - 1), 0d0])
    s = state([1.5d0], [0d0]); ds = state([1d0], [0d0])
    call ad_forward(steps, ad_wrt, s, ds, n, ad_wrt, y, dy)
    call expect([dy, ds%now], [1, 1]*2**n*1.5d0**(2**n - 1))
  end do

  gain = [2d0, 3d0]; dx = [0d0, 0d0]; dy = 1
  call ad_reverse(by_name, ad_wrt, y, dy, ad_wrt_global, gain, dx)
  call expect(dx, [9d0, 12d0])
  call ad_forward(by_name, ad_wrt, y, dy, ad_wrt_global, gain, dx)
  call expect([dy], [225d0])
end program
