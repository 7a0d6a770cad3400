! A replayed loop reads a scalar, an integer and an array in each step, and draws noise. Its tape would take 1 MB.
! flags: --ad-memory=96K
module model
  implicit none
  integer :: unit
contains
  subroutine march(p, j, n)
    integer :: n, t, count, status
    real(8) :: p, j, u(n), forcing, pair(2), noise(2)
    u = p
    do t = 1, 10000
      read (unit, *, iostat=status) forcing, count, pair
      if (status /= 0) exit
      call random_number(noise)
      u = u + sin(p*u + forcing + count*pair(2) + noise(2))/100
    end do
    j = sum(u**2)
  end subroutine
end module

program main
  use ad
  use model
  implicit none
  real(8) :: p, dp, j, dj, slope
  integer :: t
  open (newunit=unit, status='scratch')
  write (unit, '(f10.6, i3, 2f10.6)') (sin(1d0*t), mod(t, 3), 0d0, cos(1d0*t), t=1, 600)
  p = 0.4d0; dp = 1; slope = 0
  rewind (unit); call random_init(.true., .true.)
  call ad_forward(march, ad_wrt, p, dp, ad_wrt, j, slope, 200)
  dp = 0; dj = 1
  rewind (unit); call random_init(.true., .true.)
  call ad_reverse(march, ad_wrt, p, dp, ad_wrt, j, dj, 200)
  if (.not. abs(dp - slope) < 1d-10*abs(slope)) error stop 1
end program
