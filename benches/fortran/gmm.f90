! gmm.c of benches/gradients, in array syntax.
module gmm
  use iso_c_binding
  implicit none
  type, bind(c) :: input
    integer(c_int) :: d, k, n
    type(c_ptr) :: points
  end type
contains
  pure integer function variable_count(in)
    type(input), intent(in) :: in
    variable_count = in%k * (1 + 2 * in%d + in%d * (in%d - 1) / 2)
  end function

  real(8) function log_sum_exp(k, v)
    integer, value :: k
    real(8), intent(in) :: v(k)
    real(8) :: top
    top = maxval(v)
    log_sum_exp = top + log(sum(exp(v - top)))
  end function

  subroutine likelihood(d, k, n, alpha, mean, log_diag, lower, points, y)
    integer, value :: d, k, n
    real(8), intent(in) :: alpha(k), mean(d, k), log_diag(d, k), lower(d * (d - 1) / 2, k), points(d, n)
    real(8), intent(out) :: y
    real(8) :: diag(d, k), log_det(k), term(k), centred(d), white(d), total
    integer :: i, c, r, row
    diag = exp(log_diag)
    log_det = sum(log_diag, dim=1)
    total = 0
    do i = 1, n
      do c = 1, k
        centred = points(:, i) - mean(:, c)
        do r = 1, d
          row = (r - 1) * (r - 2) / 2
          white(r) = diag(r, c) * centred(r) + dot_product(lower(row + 1:row + r - 1, c), centred(:r - 1))
        end do
        term(c) = alpha(c) + log_det(c) - 0.5d0 * sum(white**2)
      end do
      total = total + log_sum_exp(k, term)
    end do
    y = total - n * (log_sum_exp(k, alpha) + 0.5d0 * d * log(8 * atan(1d0)))
  end subroutine

  subroutine objective(in, x, y)
    type(input), intent(in) :: in
    real(8), intent(in) :: x(*)
    real(8), intent(out) :: y
    real(8), pointer, contiguous :: points(:)
    integer :: k, kd
    k = in%k
    kd = k * in%d
    call c_f_pointer(in%points, points, [in%d * in%n])
    call likelihood(in%d, k, in%n, x, x(k + 1), x(k + kd + 1), x(k + 2 * kd + 1), points, y)
  end subroutine

  include 'entry_points.inc'
end module
