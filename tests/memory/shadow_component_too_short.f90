! run-error: shadow_component_too_short\.f90:26:
! run-error: shadow
! A component of the shadow is shorter than its partner.
module model
  implicit none
  type state
    real(8), allocatable :: values(:)
  end type
contains
  subroutine cost(s, y)
    type(state), intent(in) :: s
    real(8), intent(out) :: y
    y = sum(s%values**2)
  end subroutine
end module

program main
  use ad
  use model
  implicit none
  type(state) :: s, ds
  real(8) :: y, dy = 1
  allocate (s%values(100), source=1d0)
  allocate (ds%values(2), source=0d0)

  call ad_reverse(cost, ad_wrt, s, ds, ad_wrt, y, dy)
end program
