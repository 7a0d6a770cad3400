! What is read is constant, and a null value leaves a variable and its derivative alone.
module model
  implicit none
contains
  subroutine f(x, y)
    real(8) :: x(6), y
    character(40) :: text
    real(8) :: a, b, v(2)
    a = x(1)**2
    b = x(2)**2
    v = x(3:4)
    print *, sum(x), v
    text = '1.5,,2.5,,'
    read (text, *) a, b, v
    y = a * b * v(1) * v(2) * x(5)
  end subroutine
end module
include 'case.inc'
