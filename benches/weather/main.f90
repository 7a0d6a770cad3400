! usage: weather [NX NY NZ [STEPS]]
! Checks the derivatives of the forecast's cost along one direction, then times them against the forecast.
program weather
  use ad
  use constants, only: wp
  use tuning, only: n_tuned
  use model, only: init_model, control_size, forecast
  use diagnostics, only: print_summary, state_is_plausible
  implicit none

  integer, parameter :: repeats = 3
  real(wp), allocatable :: x(:), dx(:), direction(:)
  real(wp) :: cost, forward_slope, reverse_slope
  real(wp) :: function_time, forward_time, reverse_time
  integer :: i

  if (all(command_argument_count() /= [0, 3, 4])) error stop 'usage: weather [NX NY NZ [STEPS]]'
  call init_model(argument(1, default=32, least=4), argument(2, default=32, least=4), &
                  argument(3, default=16, least=4), argument(4, default=10, least=1))

  x = [(0.1_wp*sin(0.37_wp*i), i = 1, control_size())]
  direction = [(0.3_wp + cos(1.3_wp*i), i = 1, size(x))]
  direction(:n_tuned) = 3.0_wp*direction(:n_tuned)      ! or the many temperatures would hide the few parameters
  allocate (dx, mold=x)

  call time_function()
  call print_summary()
  if (.not. state_is_plausible()) error stop 'the forecast is unstable'

  call time_forward()
  call time_reverse()
  call check_slopes()
  print '(a, f8.4, a, f6.1, a, f6.1)', 'function', function_time, ' s, forward/function', forward_time/function_time, &
    ', gradient/function', reverse_time/function_time

contains

  integer function argument(position, default, least)
    integer, intent(in) :: position, default, least
    character(32) :: word
    integer :: status

    argument = default
    if (position > command_argument_count()) return
    call get_command_argument(position, word)
    read (word, '(i32)', iostat=status) argument
    if (status /= 0 .or. argument < least) error stop 'sizes are whole numbers from 4, and steps from 1'
  end function argument

  real(wp) function now()
    call cpu_time(now)
  end function now

  subroutine time_function()
    real(wp) :: start
    integer :: n

    function_time = huge(start)
    do n = 1, repeats
      start = now()
      call forecast(x, cost)
      function_time = min(function_time, now() - start)
    end do
  end subroutine time_function

  subroutine time_forward()
    real(wp) :: start, again, dcost
    integer :: n

    forward_time = huge(start)
    do n = 1, repeats
      dx = direction
      dcost = 0.0_wp
      start = now()
      call ad_forward(forecast, ad_wrt, x, dx, ad_wrt, again, dcost)
      forward_time = min(forward_time, now() - start)
    end do
    call require_close(again, cost, 1.0e-10_wp, 'forward mode changes the cost')
    forward_slope = dcost
  end subroutine time_forward

  subroutine time_reverse()
    real(wp) :: start, again, dcost
    integer :: n

    reverse_time = huge(start)
    do n = 1, repeats
      dx = 0.0_wp
      dcost = 1.0_wp
      start = now()
      call ad_reverse(forecast, ad_wrt, x, dx, ad_wrt, again, dcost)
      reverse_time = min(reverse_time, now() - start)
    end do
    call require_close(again, cost, 1.0e-10_wp, 'reverse mode changes the cost')
    reverse_slope = dot_product(dx, direction)
  end subroutine time_reverse

  subroutine check_slopes()
    real(wp), parameter :: h = 2.0e-5_wp
    real(wp) :: above, below, central_slope

    call forecast(x + h*direction, above)
    call forecast(x - h*direction, below)
    central_slope = (above - below)/(2.0_wp*h)

    print '(3(a, es19.11))', 'slopes: forward', forward_slope, ', reverse', reverse_slope, ', central', central_slope
    call require_close(reverse_slope, forward_slope, 1.0e-10_wp, 'forward and reverse modes disagree')
    call require_close(central_slope, forward_slope, 1.0e-6_wp, 'central differences disagree')
  end subroutine check_slopes

  ! Written so that a NaN fails it.
  subroutine require_close(got, wanted, tolerance, complaint)
    real(wp), intent(in) :: got, wanted, tolerance
    character(*), intent(in) :: complaint

    if (.not. abs(got - wanted) <= tolerance*abs(wanted)) error stop complaint
  end subroutine require_close

end program weather
