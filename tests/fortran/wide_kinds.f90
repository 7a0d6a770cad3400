! Wide characters and integers keep their meaning.
module model
  implicit none
contains
  subroutine f(x, y)
    real(8) :: x(6), y
    character(:, kind=4), allocatable :: name
    character(2, kind=4) :: words(3), shifted(3)
    integer(16) :: counts(6)
    name = 4_'a'
    name = 4_'abc'
    words = 4_'ab'
    shifted = eoshift(words, 1)
    counts = [300, 1, -2, 3, 4, 500]
    y = x(1) * len(name) + x(2) * ichar(shifted(3)(2:2)) + dot_product(counts, x) + scale(x(3), -2_8**32 * nint(x(1)))
  end subroutine
end module
include 'case.inc'
