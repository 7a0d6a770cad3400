! error: may read back active values
! A namelist writes its reals as text too.
module model
  implicit none
contains
  subroutine f(x, y)
    real(8) :: x(6), y, gain
    character(200) :: text
    namelist /settings/ gain
    gain = x(1)
    write (text, nml=settings)
    read (text(index(text, '=') + 1:index(text, '/') - 1), *) y
  end subroutine
end module
include 'case.inc'
