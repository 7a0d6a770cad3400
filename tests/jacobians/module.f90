! The same calls in Fortran: lanes in the last dimension, matrices by columns, indices from 1, and array sections.
module model
  implicit none
contains
  subroutine residual(x, y, a)
    real(8), intent(in) :: x(:), a
    real(8), intent(out) :: y(:)
    y = a * x(:size(y)) * x(2:)
  end subroutine

  real(8) function cost(n, x)
    integer, intent(in) :: n
    real(8), intent(in) :: x(n)
    cost = sum(x(:n - 1)**2 * x(2:))
  end function

  subroutine stored(x, c)
    real(8), intent(in) :: x(3)
    real(8), intent(out) :: c
    c = cost(3, x)
  end subroutine

  subroutine expect(got, want)
    real(8), intent(in) :: got(:)
    integer, intent(in) :: want(:)
    if (size(got) == size(want)) then
      if (all(abs(got - want) < 1d-12)) return
    end if
    print *, 'got', got, 'want', want
    error stop
  end subroutine
end module

program main
  use ad
  use model
  implicit none
  real(8) :: wide(2, 3), x(3), y(2), a, c, dx(3, 2), dy(2, 2), da(2), J(2, 3), g(3), H(3, 3)
  type(ad_sparse) :: S

  x = [1, 2, 3]; a = 2
  dx = reshape([1, 0, 0, 0, 0, 1], [3, 2]); da = [0, 1]
  call ad_forward_lanes(2, residual, ad_wrt, x, dx, ad_wrt, y, dy, ad_wrt, a, da)
  call expect([dy], [4, 0, 2, 10])
  dx = 0; dy = reshape([1, 0, 0, 1], [2, 2])
  call ad_reverse_lanes(2, residual, ad_wrt, x, dx, ad_wrt, y, dy, a)
  call expect([dx], [4, 2, 0, 0, 6, 4])

  wide(1, :) = x
  call ad_jacobian(J, residual, ad_in, wide(1, :), ad_out, y, a)
  call expect([J, y], [4, 0, 2, 6, 0, 4, 4, 12])
  call ad_gradient(wide(2, :), cost, 3, ad_in, x)
  call expect(wide(2, :), [4, 13, 4])
  call ad_hessian(H, stored, ad_in, x, ad_out, c)
  call expect([H, c], [4, 2, 0, 2, 6, 4, 0, 4, 0, 14])
  call through_dummies(J, x, y)
  call expect([J], [2, 0, 1, 3, 0, 2])
  call ad_hessian_vector(g, [1d0, 0d0, 1d0], cost, 3, ad_in, x)
  call expect(g, [4, 6, 0])

  call ad_sparse_jacobian(S, residual, ad_in, x, ad_out, y, a)
  call expect([dble(S%row_start), dble(S%column), S%value], [1, 3, 5, 1, 2, 2, 3, 4, 2, 6, 4])
  call ad_sparse_hessian(S, cost, 3, ad_in, x)
  call expect([dble(S%rows), dble(S%version), S%value], [3, 2, 4, 2, 2, 6, 4, 4])
  call ad_sparse_free(S)
  if (associated(S%value)) error stop
contains
  subroutine through_dummies(J, x, y)
    real(8) :: J(:, :), x(:), y(:)
    call ad_jacobian(J, residual, ad_in, x, ad_out, y, 1d0)
  end subroutine
end program
