! `ad_checkpoint` bounds a time loop whose whole tape would take 160 MB.
! opt: -O0 -O2
module model
  implicit none
contains
  subroutine run(steps, gain, y)
    use ad
    integer :: steps, t
    real(8) :: gain, y, u(200)
    u = 1
    do t = 1, steps
      call ad_checkpoint(300)
      u = u + gain / steps / (1 + u**2)
    end do
    y = u(7)
  end subroutine
end module

program checkpoints
  use ad
  use model
  implicit none
  real(8) :: gain = 0.5, dgain = 0, y, dy = 1
  integer(8) :: usage(18)
  interface
    subroutine getrusage(who, usage) bind(c)
      integer(4), value :: who
      integer(8) :: usage(*)
    end subroutine
  end interface
  call ad_reverse(run, 100000, ad_wrt, gain, dgain, ad_wrt, y, dy)
  call ad_forward(run, 100000, ad_wrt, gain, 1d0, ad_wrt, y, dy)
  if (abs(dgain - dy) > 1d-9 .or. abs(dy - 1 / (1 + y**2)) > 1d-5) error stop 1
  call getrusage(0, usage)
  if (usage(5) > 40000) error stop 2
end program
