! Each way for an allocation to fail gives the same status and message inside a request as outside.
module model
  integer :: statuses(6)
  character(80) :: messages(6)
contains
  subroutine f(x, y)
    real(8) :: x, y
    real(8), allocatable :: a(:), vast(:)
    real(8), pointer :: p(:), part(:), huge_one(:)
    messages = 'none'
    deallocate (a, stat=statuses(1), errmsg=messages(1))
    allocate (a(3), source=x, stat=statuses(2), errmsg=messages(2))
    allocate (a(5), stat=statuses(3), errmsg=messages(3))
    allocate (vast(2_8**45), source=x, stat=statuses(4), errmsg=messages(4))
    allocate (huge_one(2_8**45), stat=statuses(5), errmsg=messages(5))
    allocate (p(4), source=x*x)
    part => p(1:2)
    deallocate (part, stat=statuses(6), errmsg=messages(6))
    y = sum(a) + sum(p)
    deallocate (p)
  end subroutine
end module

program main
  use ad
  use model
  real(8) :: x = 2, dx = 0, y, dy = 1
  integer :: plain_statuses(6)
  character(80) :: plain_messages(6)
  call f(x, y)
  plain_statuses = statuses
  plain_messages = messages
  if (count(statuses /= 0) /= 5) error stop 'plain call'
  call ad_reverse(f, ad_wrt, x, dx, ad_wrt, y, dy)
  if (y /= 22 .or. dx /= 19) error stop 'reverse'
  if (any(statuses /= plain_statuses) .or. any(messages /= plain_messages)) error stop 'statuses in reverse'
  dx = 1
  call ad_forward(f, ad_wrt, x, dx, ad_wrt, y, dy)
  if (dy /= 19) error stop 'forward'
  if (any(statuses /= plain_statuses) .or. any(messages /= plain_messages)) error stop 'statuses in forward'
end program
