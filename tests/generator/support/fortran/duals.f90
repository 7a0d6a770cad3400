! Dual numbers with the operators and intrinsics that random Fortran programs use. It needs the preprocessor.
module duals
  use iso_c_binding, only: c_double
  implicit none
  private :: c_double

  type dual
    real(8) :: value, slope
  end type

  ! From dual.cpp. The notes change nothing that Fortran sees, so elemental procedures may take them.
  interface
    pure subroutine note_part(part) bind(c)
      import
      real(c_double), value :: part
    end subroutine
    pure subroutine note_comparison(distance) bind(c)
      import
      real(c_double), value :: distance
    end subroutine
    subroutine begin_trial() bind(c)
    end subroutine
    subroutine enter_units() bind(c)
    end subroutine
    subroutine leave_units() bind(c)
    end subroutine
    real(c_double) function tolerance_of_trial() bind(c)
      import
    end function
  end interface

#define GENERIC(name) interface name; module procedure
#define END ; end interface
  GENERIC(assignment(=)) assign_real END
  GENERIC(operator(+)) plus, plus_real, real_plus END
  GENERIC(operator(-)) minus, minus_real, real_minus, negative END
  GENERIC(operator(*)) times, times_real, real_times END
  GENERIC(operator(/)) over, over_real, real_over END
  GENERIC(operator(**)) power, whole_power END
  GENERIC(operator(<)) less, less_than_real END
  GENERIC(operator(>)) greater_than_real END
  GENERIC(sin) dual_sin END
  GENERIC(cos) dual_cos END
  GENERIC(tanh) dual_tanh END
  GENERIC(atan) dual_atan END
  GENERIC(exp) dual_exp END
  GENERIC(log) dual_log END
  GENERIC(sqrt) dual_sqrt END
  GENERIC(abs) dual_abs END
  GENERIC(max) dual_max END
  GENERIC(min) dual_min END
  GENERIC(sum) sum_of_vector, sum_of_matrix, sum_along END
  GENERIC(product) dual_product END
  GENERIC(maxval) dual_maxval END
  GENERIC(minval) dual_minval END
  GENERIC(norm2) dual_norm2 END
  GENERIC(dot_product) dual_dot_product END
  GENERIC(matmul) matrix_matrix, matrix_vector, vector_matrix END

contains

  elemental type(dual) function noted(value, slope)
    real(8), intent(in) :: value, slope
    call note_part(value)
    call note_part(slope)
    noted = dual(value, slope)
  end function

  elemental subroutine assign_real(x, value)
    type(dual), intent(out) :: x
    real(8), intent(in) :: value
    x = dual(value, 0)
  end subroutine

#define DUAL type(dual)
#define OF_ONE(name, formula) elemental function name(x) result(z); DUAL, intent(in) :: x; DUAL :: z; z = formula; end
#define OF_TWO(name, Z, X, Y, formula) \
  elemental function name(x, y) result(z); X, intent(in) :: x; Y, intent(in) :: y; Z :: z; z = formula; end
#define CHAIN(name, result, derivative) OF_ONE(name, noted(result, (derivative) * x%slope))

  OF_TWO(plus, DUAL, DUAL, DUAL, noted(x%value + y%value, x%slope + y%slope))
  OF_TWO(minus, DUAL, DUAL, DUAL, noted(x%value - y%value, x%slope - y%slope))
  OF_TWO(times, DUAL, DUAL, DUAL, noted(x%value * y%value, x%slope * y%value + x%value * y%slope))
  OF_TWO(over, DUAL, DUAL, DUAL, noted(x%value / y%value, (x%slope - x%value / y%value * y%slope) / y%value))
  OF_TWO(power, DUAL, DUAL, DUAL, exp(y * log(x)))
  OF_TWO(whole_power, DUAL, DUAL, integer, noted(x%value**y, y * x%value**(y - 1) * x%slope))
  OF_TWO(plus_real, DUAL, DUAL, real(8), x + dual(y, 0))
  OF_TWO(real_plus, DUAL, real(8), DUAL, dual(x, 0) + y)
  OF_TWO(minus_real, DUAL, DUAL, real(8), x - dual(y, 0))
  OF_TWO(real_minus, DUAL, real(8), DUAL, dual(x, 0) - y)
  OF_TWO(times_real, DUAL, DUAL, real(8), x * dual(y, 0))
  OF_TWO(real_times, DUAL, real(8), DUAL, dual(x, 0) * y)
  OF_TWO(over_real, DUAL, DUAL, real(8), x / dual(y, 0))
  OF_TWO(real_over, DUAL, real(8), DUAL, dual(x, 0) / y)
  OF_TWO(less_than_real, logical, DUAL, real(8), x < dual(y, 0))
  OF_TWO(greater_than_real, logical, DUAL, real(8), dual(y, 0) < x)
  OF_TWO(dual_max, DUAL, DUAL, DUAL, merge(y, x, x < y))
  OF_TWO(dual_min, DUAL, DUAL, DUAL, merge(x, y, x < y))
  OF_ONE(dual_abs, merge(-x, x, x < 0d0))
  OF_ONE(ad_stop, dual(x%value, 0))
  CHAIN(negative, -x%value, -1)
  CHAIN(dual_sin, sin(x%value), cos(x%value))
  CHAIN(dual_cos, cos(x%value), -sin(x%value))
  CHAIN(dual_tanh, tanh(x%value), 1 / cosh(x%value)**2)
  CHAIN(dual_atan, atan(x%value), 1 / (1 + x%value**2))
  CHAIN(dual_exp, exp(x%value), exp(x%value))
  CHAIN(dual_log, log(x%value), 1 / x%value)
  CHAIN(dual_sqrt, sqrt(x%value), 0.5d0 / sqrt(x%value))

  elemental logical function less(x, y)
    type(dual), intent(in) :: x, y
    if (x%value /= y%value .or. x%slope /= y%slope) call note_comparison(abs(x%value - y%value))
    less = x%value < y%value
  end function

#define FOLD(name, start, step) pure function name(x) result(z); DUAL, intent(in) :: x(:); DUAL :: z; integer :: k; \
  z = start; do k = 1, size(x); z = step; end do; end
  FOLD(dual_product, 1d0, z * x(k))
  FOLD(dual_maxval, -huge(1d0), max(z, x(k)))
  FOLD(dual_minval, huge(1d0), min(z, x(k)))

  pure type(dual) function sum_of_vector(x, mask) result(z)
    type(dual), intent(in) :: x(:)
    logical, intent(in), optional :: mask(:)
    integer :: k
    z = 0d0
    do k = 1, size(x)
      if (present(mask)) then
        if (.not. mask(k)) cycle
      end if
      z = z + x(k)
    end do
  end function

  pure type(dual) function sum_of_matrix(x) result(z)
    type(dual), intent(in) :: x(:, :)
    z = sum(sum_along(x, 1))
  end function

  pure function sum_along(x, dim) result(z)
    type(dual), intent(in) :: x(:, :)
    integer, intent(in) :: dim
    type(dual) :: z(size(x, 3 - dim))
    integer :: k
    do k = 1, size(z)
      if (dim == 1) z(k) = sum(x(:, k))
      if (dim == 2) z(k) = sum(x(k, :))
    end do
  end function

  pure type(dual) function dual_norm2(x) result(z)
    type(dual), intent(in) :: x(:)
    z = 0d0
    if (size(x) > 0) z = sqrt(sum(x * x))
  end function

  pure type(dual) function dual_dot_product(x, y) result(z)
    type(dual), intent(in) :: x(:), y(:)
    z = sum(x * y)
  end function

  pure function matrix_vector(x, y) result(z)
    type(dual), intent(in) :: x(:, :), y(:)
    type(dual) :: z(size(x, 1))
    integer :: i
    do i = 1, size(z)
      z(i) = dot_product(x(i, :), y)
    end do
  end function

  pure function vector_matrix(x, y) result(z)
    type(dual), intent(in) :: x(:), y(:, :)
    type(dual) :: z(size(y, 2))
    z = matmul(transpose(y), x)
  end function

  pure function matrix_matrix(x, y) result(z)
    type(dual), intent(in) :: x(:, :), y(:, :)
    type(dual) :: z(size(x, 1), size(y, 2))
    integer :: j
    do j = 1, size(y, 2)
      z(:, j) = matmul(x, y(:, j))
    end do
  end function
end module
