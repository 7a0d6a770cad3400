! Both of FFTW's interfaces for Fortran, with plans that the request makes.
! flags: -I/usr/include -lfftw3
module model
  use, intrinsic :: iso_c_binding
  implicit none
  include 'fftw3.f03'
contains
  subroutine f(x, y)
    real(8), intent(in) :: x(6)
    real(8), intent(out) :: y
    real(c_double), allocatable :: u(:, :)
    complex(c_double_complex), allocatable :: modes(:, :)
    complex(8) :: line(6)
    type(c_ptr) :: plan
    integer(8) :: old_plan
    integer :: i, j
    allocate(u(6, 4), modes(4, 4))
    plan = fftw_plan_dft_r2c_2d(4, 6, u, modes, FFTW_ESTIMATE)
    u = reshape([((sin(x(1) * i + x(2) * j * j), i = 1, 6), j = 1, 4)], [6, 4])
    call fftw_execute_dft_r2c(plan, u, modes)
    call fftw_destroy_plan(plan)

    call dfftw_plan_dft_1d(old_plan, 6, line, line, FFTW_BACKWARD, FFTW_ESTIMATE)
    line = [modes(:, 2), modes(2:3, 3) * x(3)]
    call dfftw_execute(old_plan)
    line = line * conjg(line(2)) / 20
    call dfftw_execute_dft(old_plan, line, line)
    call dfftw_destroy_plan(old_plan)
    y = real(line(2)) + aimag(line(5))
  end subroutine
end module
include '../fortran/case.inc'
