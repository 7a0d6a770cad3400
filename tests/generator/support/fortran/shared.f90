! What a random program and its trials mean. The oracle reads each real of kind 8 as a dual number.
module shared
  use ad
  implicit none
  integer, parameter :: length = 160, pool = 4 * length, few = 4
  integer, parameter :: of_marked = 0, of_unmarked = 1, of_global = 2, direction = 3, seed = 4

  type cell
    integer :: tag
    real(8) :: value, pair(2)
  end type
  type field
    integer :: count
    real(8) :: weight
    real(8), allocatable :: values(:)
  end type

  real(8) :: table(length), total, workspace(18 * length)
  real(8), allocatable :: kept(:)
  integer :: order(length)
  ! The arrays of a call are sections of these.
  real(8) :: marked(pool), unmarked(pool)

contains

  elemental function square(x)
    real(8), intent(in) :: x
    real(8) :: square
    square = x * x
  end function

  ! A fixed number between -1 and 1. Index 0 belongs to the scalar of its stream.
  double precision function noise(stream, index)
    integer, intent(in) :: stream, index
    integer(8) :: mixed
    mixed = mod((index + 1000_8 * stream + 1) * 1640531527, 2_8**31)
    mixed = mod(ieor(mixed, mixed / 2**15) * 2048144777, 2_8**31)
    noise = mixed / 2d0**30 - 1
  end function

  subroutine reset()
    integer :: i
    do i = 1, pool
      marked(i) = noise(of_marked, i)
      unmarked(i) = noise(of_unmarked, i)
    end do
    do i = 1, length
      table(i) = noise(of_global, i)
      order(i) = 1 + mod(i * i, 11)
    end do
    total = noise(of_global, 0)
  end subroutine

  function weighted(values, stream)
    real(8), intent(in) :: values(:)
    integer, intent(in) :: stream
    real(8) :: weighted
    integer :: i
    weighted = 0d0
    do i = 1, size(values)
      weighted = weighted + noise(stream, i) * values(i)
    end do
  end function

  function memory_checksum()
    real(8) :: memory_checksum
    memory_checksum = weighted(marked, seed) + 2d0 * weighted(unmarked, seed) + 3d0 * weighted(table, seed) + total
  end function
end module
