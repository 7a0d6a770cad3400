! Periodic halo exchange. It goes through buffers, as it would between processes; here each neighbour is oneself.
module halo
  use constants, only: wp
  use grid
  implicit none
  private
  public :: init_halo, exchange

  real(wp), allocatable :: send_low(:), send_high(:)
  real(wp), allocatable :: receive_low(:), receive_high(:)

contains

  subroutine init_halo()
    integer :: longest

    longest = halo_width*(max(nx, ny) + 2*halo_width)*(nz + 1)
    allocate (send_low(longest), send_high(longest))
    allocate (receive_low(longest), receive_high(longest))
  end subroutine init_halo

  ! Fills `width` cells of the halo. The second sweep takes in the halo of the first, which fills the corners.
  subroutine exchange(field, width)
    real(wp), intent(inout) :: field(ims:, jms:, :)
    integer, intent(in) :: width
    integer :: length

    call pack_strip(field, 1, width, 1, ny, send_low, length)
    call pack_strip(field, nx - width + 1, nx, 1, ny, send_high, length)
    call swap_with_neighbours(length)
    call unpack_strip(receive_low, 1 - width, 0, 1, ny, field)
    call unpack_strip(receive_high, nx + 1, nx + width, 1, ny, field)

    call pack_strip(field, 1 - width, nx + width, 1, width, send_low, length)
    call pack_strip(field, 1 - width, nx + width, ny - width + 1, ny, send_high, length)
    call swap_with_neighbours(length)
    call unpack_strip(receive_low, 1 - width, nx + width, 1 - width, 0, field)
    call unpack_strip(receive_high, 1 - width, nx + width, ny + 1, ny + width, field)
  end subroutine exchange

  subroutine pack_strip(field, i_first, i_last, j_first, j_last, buffer, length)
    real(wp), intent(in) :: field(ims:, jms:, :)
    integer, intent(in) :: i_first, i_last, j_first, j_last
    real(wp), intent(inout) :: buffer(*)
    integer, intent(out) :: length
    integer :: i, j, k

    length = 0
    do k = 1, size(field, 3)
      do j = j_first, j_last
        do i = i_first, i_last
          length = length + 1
          buffer(length) = field(i, j, k)
        end do
      end do
    end do
  end subroutine pack_strip

  subroutine unpack_strip(buffer, i_first, i_last, j_first, j_last, field)
    real(wp), intent(in) :: buffer(*)
    integer, intent(in) :: i_first, i_last, j_first, j_last
    real(wp), intent(inout) :: field(ims:, jms:, :)
    integer :: i, j, k, n

    n = 0
    do k = 1, size(field, 3)
      do j = j_first, j_last
        do i = i_first, i_last
          n = n + 1
          field(i, j, k) = buffer(n)
        end do
      end do
    end do
  end subroutine unpack_strip

  ! Stands where a parallel model sends and receives.
  subroutine swap_with_neighbours(length)
    integer, intent(in) :: length

    receive_high(1:length) = send_low(1:length)
    receive_low(1:length) = send_high(1:length)
  end subroutine swap_with_neighbours

end module halo
