! Shadows and arguments that do not fit are found at compile time.
! error: :20:3: error: argument 0 of `f` is real\(8\), but its shadow is real\(4\)
! error: :21:3: error: argument 0 of `f` has rank 1, but its shadow has rank 2
! error: :22:3: error: argument 0 of `f` holds no real numbers
! error: :23:3: error: argument 0 of `f` must be real\(8\), not real\(4\)
! error: :24:3: error: `f` takes 1 arguments, and this request passes 2
! error: :25:3: error: a mark must be followed by a variable and its shadow
! opt: -O0
module model
contains
  subroutine f(x)
    real(8) :: x(:)
  end subroutine
end module
program main
  use ad
  use model
  real(8) :: x(2), matrix(2, 2)
  real(4) :: s(2), ds(2)
  call ad_reverse(f, ad_wrt, x, s)
  call ad_reverse(f, ad_wrt, x, matrix)
  call ad_forward(f, ad_wrt, i, j)
  call ad_forward(f, ad_wrt, s, ds)
  call ad_forward(f, x, x)
  call ad_forward(f, ad_wrt, x)
end program
