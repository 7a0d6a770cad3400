! A value that comes back from a file has lost its derivative.
! error: :14:15: error: this may read back active values
! opt: -O2
program main
  use ad
  real(8) :: x = 1, dx = 1
  call ad_reverse(f, ad_wrt, x, dx)
contains
  subroutine f(x)
    real(8) :: x
    open (10, status='scratch', form='unformatted')
    write (10) x**2
    rewind (10)
    read (10) x
  end subroutine
end program
