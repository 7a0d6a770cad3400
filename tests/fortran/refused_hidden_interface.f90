! A request that cannot see its procedure's interface passes addresses, which must not reach a taker of descriptors.
! run-error: error: .*no derivative
! opt: -O0
module model
contains
  subroutine f(x)
    real(8) :: x(:)
    x = x**2
  end subroutine

  subroutine gradient(g)
    use ad
    procedure(f) :: g
    real(8) :: x(2) = 1, dx(2) = 1
    call ad_reverse(g, ad_wrt, x, dx)
  end subroutine
end module
use model
call gradient(f)
end
