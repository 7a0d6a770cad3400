! Module variables, saved arrays and random_number are those of one call.
module model
  implicit none
  integer, parameter :: n = 20
  real(8) :: time = 0, kicks(n) = 1
  real(8), allocatable :: history(:)
contains
  subroutine step(x, y)
    real(8), intent(in) :: x(n)
    real(8), intent(out) :: y(n)
    real(8) :: gain
    integer, save :: calls = 0
    calls = calls + 1
    time = time + 0.5d0
    if (.not. allocated(history)) allocate (history(0))
    history = [history, time]
    call random_number(gain)
    y = (gain + calls + sum(history)) * kicks * x**2
    call random_number(kicks)
    print *, 'step', calls
  end subroutine
end module

program main
  use ad
  use model
  implicit none
  real(8) :: x(n) = 1, y(n), J(n, n), next, drawn(2 * n + 3)
  integer, allocatable :: seed(:)
  type(ad_sparse) :: S
  integer :: i

  call random_seed(size=i)
  allocate (seed(i), source=5)
  call random_seed(put=seed)
  call random_number(drawn)
  call random_seed(put=seed)
  call ad_jacobian(J, step, ad_in, x, ad_out, y)
  if (any(abs([(J(i, i), i = 1, n)] - 2 * (drawn(1) + 1.5d0)) > 1d-12)) error stop 1
  call ad_sparse_jacobian(S, step, ad_in, x, ad_out, y)
  if (any(abs(S%value - 2 * (drawn(n + 2) + 3.5d0) * drawn(2:n + 1)) > 1d-12)) error stop 2
  call random_number(next)
  if (next /= drawn(2 * n + 3) .or. time /= 1 .or. size(history) /= 2) error stop 3
end program
