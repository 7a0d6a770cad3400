! An atom meets itself among its images. At -O3 the loop over the axes has two versions, which both lead to the test.
! opt: -O2 -O3
module crystal
  implicit none
contains
  subroutine count_neighbours(positions, shifts, counts)
    real(8), intent(in) :: positions(:, :), shifts(:, :)
    real(8), intent(out) :: counts(:)
    real(8) :: apart(3), squared
    integer :: i, j, image
    counts = 0
    do i = 1, size(positions, 2)
      do j = 1, i
        do image = 1, size(shifts, 2)
          apart(:) = positions(:, i) - (positions(:, j) + shifts(:, image))
          squared = apart(1) * apart(1) + apart(2) * apart(2) + apart(3) * apart(3)
          if (squared > 144 .or. squared < 1d-12) cycle
          counts(i) = counts(i) + 1 / squared
        end do
      end do
    end do
  end subroutine

  ! The columns of x are two positions, and the period.
  subroutine total(x, y)
    real(8), intent(in) :: x(3, 3)
    real(8), intent(out) :: y
    real(8), allocatable :: positions(:, :), shifts(:, :), counts(:)
    integer :: image
    positions = x(:, :2)
    allocate (shifts(3, 3), counts(2))
    do image = 1, 3
      shifts(:, image) = (image - 2) * x(:, 3)
    end do
    call count_neighbours(positions, shifts, counts)
    y = sum(counts)
  end subroutine
end module

program images
  use ad
  use crystal
  implicit none
  real(8) :: x(3, 3) = reshape([0, 0, 0, 1, 0, 0, 2, 0, 0], [3, 3]), dx(3, 3) = 0, y, dy = 1
  real(8), parameter :: along_first_axis(3) = [2 / 27d0, -2 / 27d0, -3 - 2 / 27d0]
  call ad_reverse(total, ad_wrt, x, dx, ad_wrt, y, dy)
  if (any(.not. abs(dx(1, :) - along_first_axis) < 1d-12) .or. any(dx(2:, :) /= 0)) error stop 'reverse'
end program
