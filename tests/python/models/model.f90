module heat
  implicit none
  real(8), allocatable :: weights(:)
  type :: material
    integer :: power
    real(8) :: k(2)
  end type
contains
  subroutine set_weights(w)
    real(8), intent(in) :: w(:)
    weights = w
  end subroutine

  real(8) function weighted(x)
    real(8), intent(in) :: x(:)
    weighted = sum(weights * x**2)
  end function

  subroutine apply(a, x, y)
    real(8), intent(in) :: a(:, :), x(size(a, 2))
    real(8), intent(out) :: y(size(a, 1))
    y = matmul(a, x)
  end subroutine

  subroutine advance(u, n, lambda, cost, info)
    integer, intent(in) :: n
    real(8), intent(inout) :: u(0:n, 2)
    real(8), value :: lambda
    real(8), intent(out) :: cost
    integer, intent(out) :: info
    u(:, 1) = u(:, 1) * u(:, 2) * lambda
    cost = sum(u)
    info = 7
  end subroutine

  function halves(x) result(y)
    real, intent(in) :: x(:)
    real :: y((size(x) + 1) / 2)
    y = x(::2)**2
  end function

  real(8) function flux(m, t, name, shift)
    type(material), intent(in) :: m
    real(8), intent(in) :: t
    character(*), intent(in) :: name
    real(8), intent(in), optional :: shift(:)
    if (name /= 'wall') error stop 'no such surface'
    flux = m%k(2) * t**m%power
    if (present(shift)) flux = flux + sum(shift)
  end function

  subroutine squares(x, y) bind(c, name='Heat_Squares')
    real(8), intent(in) :: x(0:)
    real(8), intent(out) :: y(0:ubound(x, 1))
    y = x**2
  end subroutine

  subroutine grow(x)
    real(8), allocatable :: x(:)
    x = [x, x]
  end subroutine
end module

function misfit(p, y, n)
  integer, intent(in) :: n
  real(8), intent(in) :: p(2), y(n)
  real(8) :: misfit
  misfit = sum((p(1) * exp(-p(2) * [(i, i = 0, n - 1)]) - y)**2)
end function

subroutine old(n, x, cost)
  double precision x(n), cost
  cost = sum(x**3)
  x = 0
end subroutine
