! Drivers at matrices full of zeros and ones, where LAPACK and BLAS skip work. Each result is smooth in every entry, even
! where eigenvalues or singular values coincide. tests/field/judge/sweep.h describes the procedures.
module job
  use iso_c_binding, only: c_bool, c_char, c_int, c_null_char
  implicit none
  ! The inputs are a matrix, a vector, and the factors alpha and beta of a product.
  integer, parameter :: n = 4, inputs = n * n + n + 2, outputs = 1, room = 100 * n
  enum, bind(c)
    enumerator :: gesv, getri, determinant, posv_lower, posv_upper, sysv, gels, gels_wide, gemv, gemv_transposed, gemm, &
      gemm_transposed, syev, syev_vectors, gesvd, gesvd_vectors
  end enum
  character(*), parameter :: functions(0:*) = [character(16) :: 'dgesv', 'dgetri', 'dgetrf', 'dposv(L)', 'dposv(U)', &
    'dsysv', 'dgels(tall)', 'dgels(wide)', 'dgemv(N)', 'dgemv(T)', 'dgemm(N)', 'dgemm(T)', 'dsyev(N)', 'dsyev(V)', &
    'dgesvd(N)', 'dgesvd(A)']
  ! The dense matrix is the control.
  character(*), parameter :: matrices(0:*) = [character(16) :: 'identity', 'diagonal', 'upper', 'lower', 'bidiagonal', &
    'tridiagonal', 'banded', 'dense']
  integer, parameter :: below(0:*) = [0, 0, 0, n, 0, 1, 2, n], above(0:*) = [0, 0, n, 0, 1, 1, 1, n]
  ! Its diagonal dominates, so every band of it is regular, and either triangle stands for a positive definite matrix.
  real(8), parameter :: dense(n, n) = reshape([real(8) :: 3, 1, 0.5, -0.25, 0.5, 5, -1, 1.5, -1, 0.75, 4, 1, 0.25, 2, &
    -0.5, 6], [n, n])
  integer :: chosen
contains
  subroutine set_name(name, text)
    character(c_char), intent(out) :: name(*)
    character(*), intent(in) :: text
    name(:len_trim(text) + 1) = transfer(trim(text) // c_null_char, name(:1))
  end subroutine

  logical function is_product()
    is_product = chosen >= gemv .and. chosen <= gemm_transposed
  end function

  logical(c_bool) function choose_function(number, name) bind(c)
    integer(c_int), value :: number
    character(c_char), intent(out) :: name(*)
    chosen = number
    choose_function = number < size(functions)
    if (choose_function) call set_name(name, functions(number))
  end function

  logical(c_bool) function choose_point(number, x, name) bind(c)
    integer(c_int), value :: number
    real(8), intent(inout) :: x(inputs)
    character(c_char), intent(out) :: name(*)
    character(40) :: text
    integer :: matrix, factors, i, j
    matrix = mod(number, size(matrices))
    factors = number / size(matrices)
    choose_point = factors < merge(4, 1, is_product())
    do concurrent (i = 1:n, j = 1:n, i - j <= below(matrix) .and. j - i <= above(matrix))
      x(i + n * (j - 1)) = merge(1d0, dense(i, j), matrices(matrix) == 'identity')
    end do
    x(n * n + 1:) = [1, 0, 2, 0, mod(factors, 2), factors / 2]
    text = matrices(matrix)
    if (is_product()) write (text, '(a, " alpha=", i0, " beta=", i0)') trim(matrices(matrix)), nint(x(inputs - 1:))
    call set_name(name, text)
  end function

  logical(c_bool) function name_input(input, name) bind(c)
    integer(c_int), value :: input
    character(c_char), intent(out) :: name(*)
    character(40) :: text
    if (input < n * n) then
      write (text, '("a(", i0, ",", i0, ")")') mod(input, n) + 1, input / n + 1
      name_input = .true.
    else if (input < n * n + n) then
      write (text, '("b(", i0, ")")') input - n * n + 1
      name_input = chosen == gesv .or. (chosen >= posv_lower .and. chosen <= gemv_transposed)
    else
      text = merge('alpha', 'beta ', input == inputs - 2)
      name_input = is_product()
    end if
    call set_name(name, text)
  end function

  ! The weights are unrelated, so that no two faults cancel.
  real(8) function mixture(count, values)
    integer, intent(in) :: count
    real(8), intent(in) :: values(count)
    integer :: i
    mixture = 0
    do i = 1, count
      mixture = mixture + (1.5d0 + sin(real(i * i, 8))) * values(i)
    end do
  end function

  subroutine evaluate(x, y) bind(c)
    real(8), intent(in) :: x(inputs)
    real(8), intent(out) :: y(outputs)
    real(8) :: a(n, n), b(n), c(n, n), u(n, n), vt(n, n), w(n), work(room), alpha, beta
    integer :: pivots(n), info, i
    character :: form
    a = reshape(x(:n * n), [n, n])
    b = x(n * n + 1:n * n + n)
    alpha = x(inputs - 1)
    beta = x(inputs)
    c = dense
    form = merge('T', 'N', chosen == gemv_transposed .or. chosen == gemm_transposed)
    info = 0
    select case (chosen)
    case (gesv)
      call dgesv(n, 1, a, n, pivots, b, n, info)
      y = mixture(n, b)
    case (getri)
      call dgetrf(n, n, a, n, pivots, info)
      call dgetri(n, a, n, pivots, work, room, info)
      y = mixture(n * n, a)
    case (determinant)
      call dgetrf(n, n, a, n, pivots, info)
      y = product([(merge(a(i, i), -a(i, i), pivots(i) == i), i = 1, n)])
    case (posv_lower, posv_upper)
      call dposv(merge('L', 'U', chosen == posv_lower), n, 1, a, n, b, n, info)
      y = mixture(n, b)
    case (sysv)
      call dsysv('L', n, 1, a, n, pivots, b, n, work, room, info)
      y = mixture(n, b)
    case (gels)
      call dgels('N', n, n - 1, 1, a, n, b, n, work, room, info)
      y = mixture(n - 1, b)
    case (gels_wide)
      call dgels('N', n - 1, n, 1, a, n, b, n, work, room, info)
      y = mixture(n, b)
    case (gemv, gemv_transposed)
      call dgemv(form, n, n, alpha, a, n, b, 1, beta, c, 1)
      y = mixture(n, c)
    case (gemm, gemm_transposed)
      call dgemm(form, 'N', n, n, n, alpha, a, n, a, n, beta, c, n)
      y = mixture(n * n, c)
    case (syev)
      call dsyev('N', 'L', n, a, n, w, work, room, info)
      y = sum(sqrt(w))
    case (syev_vectors)
      ! The square root of the matrix.
      call dsyev('V', 'L', n, a, n, w, work, room, info)
      y = mixture(n * n, matmul(a * spread(sqrt(w), 1, n), transpose(a)))
    case (gesvd)
      call dgesvd('N', 'N', n, n, a, n, w, u, n, vt, n, work, room, info)
      y = sum(sqrt(w))
    case (gesvd_vectors)
      ! The nearest orthogonal matrix.
      call dgesvd('A', 'A', n, n, a, n, w, u, n, vt, n, work, room, info)
      y = mixture(n * n, matmul(u, vt))
    end select
    if (info /= 0) error stop 'the driver failed'
  end subroutine
end module
