! The numeric intrinsics of Fortran 2023 and of `ieee_arithmetic`, one to a result, for reals of the kind `rk`.
subroutine f(x, y)
  use, intrinsic :: ieee_arithmetic
  real(rk), intent(in) :: x(6)
  real(rk), intent(out) :: y(results)
  real(rk) :: a, b, big, m(2, 3)
  real(4) :: m4(3, 2)
  real(8) :: m8(3, 2)
  complex(rk) :: z, w, zm(2, 3)
  complex(4) :: z4(3, 2)
  complex(8) :: z8(3, 2)
  integer :: n, i
  integer, parameter :: k(3, 2) = reshape([1, -2, 3, 5, 2, -1], [3, 2])
  a = x(1); b = x(2); big = 1 + x(3); z = cmplx(a, b, rk); w = cmplx(x(3), x(4), rk)
  m = reshape(x, [2, 3]); zm = cmplx(m, m(2:1:-1, :)**2, rk)
  m4 = real(transpose(m), 4); m8 = real(transpose(m), 8); z4 = cmplx(transpose(zm), kind=4); z8 = cmplx(transpose(zm), kind=8)
  y = 0; n = 0

  call put([abs(b), acos(a), acosd(a), acosh(big), acospi(a), aint(big) * a, anint(big) * a, asin(a), asind(a), asinh(a)])
  call put([asinpi(a), atan(a), atan(a, b), atan2(a, b), atan2d(a, b), atan2pi(a, b), atand(a), atand(a, b), atanh(a)])
  call put([atanpi(a), atanpi(a, b), bessel_j0(a), bessel_j1(a), bessel_jn(3, big), bessel_y0(a), bessel_y1(a), bessel_yn(2, big)])
  call put(bessel_jn(0, 3, big)); call put(bessel_jn(2, 2, big)); call put(bessel_jn(1, 2, big))
  call put(bessel_yn(0, 3, big)); call put(bessel_yn(2, 2, big))
  call put([cos(a), cosd(40 * a), cosh(a), cospi(a), dim(a, b), erf(a), erfc(a), erfc_scaled(a), erfc_scaled(b)])
  call put([erfc_scaled(30 * big), 1e4_rk * erfc_scaled(1e4_rk * big), exp(a), fraction(big), gamma(a), hypot(a, b), log(a)])
  call put([log10(a), log_gamma(a), max(a, b, x(3)), merge(a, b, a > b), min(a, b, x(4)), mod(big, a), modulo(big, b)])
  call put([nearest(a, b), rrspacing(a) * epsilon(a), scale(a, 3), set_exponent(a, 2), sign(a, b), sin(a), sind(40 * a)])
  call put([sinh(a), sinpi(a), spacing(a) + a, sqrt(a), tan(a), tand(40 * a), tanh(a), tanpi(a), a**b, a**int(4 * big)])
  call put([a * ceiling(big), a * floor(big), a * nint(big), a * exponent(big), real(dble(a), rk)])
  call put_narrow([real(dprod(real(a), real(b)), rk)])

  call put([abs(z), aimag(z), real(z), z%im])
  call put_complex([acos(z), acosh(z), asin(z), asinh(z), atan(z), atanh(z), conjg(z), cos(z), cosh(z), exp(z), log(z)])
  call put_complex([sin(z), sinh(z), sqrt(z), tan(z), tanh(z), z**w, z**a, a**z, z**int(4 * big), z / w])

  call put([ieee_copy_sign(a, b), ieee_fma(a, b, big), a * ieee_logb(big), ieee_max(a, b), ieee_max_mag(a, b), ieee_max_num(a, b)])
  call put([ieee_max_num_mag(a, b), ieee_min(a, b), ieee_min_mag(a, b), ieee_min_num(a, b), ieee_min_num_mag(a, b)])
  call put([ieee_next_after(a, b), ieee_next_down(a), ieee_next_up(a), ieee_rem(big, a), a * ieee_rint(big), ieee_scalb(a, 2)])
  call put([ieee_real(a, rk)])

  call put([dot_product(x, x(6:1:-1)), maxval(m), minval(m, m > 0), norm2(m), product(m), sum(m, m > 0)])
  call put(maxval(m, 1)); call put(minval(m, 2)); call put(norm2(m, 1)); call put(product(m, 2)); call put(sum(m, 1))
  call put([x(maxloc(x, 1)), x(minloc(x, 1)), x(findloc(x > 0.5, .true., 1))])
  call put_complex([dot_product(zm(1, :), zm(2, :)), product(zm), sum(zm), sum(zm, 2), product(zm, 1)])
  call put(cshift(x, 2)); call put(eoshift(x, 1, a)); call put(pack(m, m > 0)); call put(unpack(x, x > 0, b))
  call put([spread(x(1:2), 1, 2), transfer(x(1:2), x), transpose(m), cshift(m, 1, 2), eoshift(m, [1, -1], dim=2)])
  call put([reduce(x, blend), reduce(x, blend, mask=x > 0, identity=a), reduce(m, blend, 2), reduce(x(1:0), blend, identity=a)])
  call put([reduce(x, blend_values, ordered=.true.), reduce(m, blend_values, 1)])
  call put_complex([reduce(zm, turn), reduce(zm, turn, 1)])

  call put([matmul(m, k), matmul(k, m), matmul(m, int(k, 8)), matmul(int(k, 8), m), matmul(m, int(k, 2)), matmul(int(k, 1), m)])
  call put([matmul(transpose(k), transpose(m)), matmul(transpose(m), m), matmul(m, x(1:3)), matmul(x(1:2), m)])
  call put([real(matmul(m, m8), rk), real(matmul(m8, m), rk), real(dot_product(x(1:3), m8(:, 1)), rk), dot_product(k(:, 1), x(1:3))])
  call put_narrow([real(matmul(m, m4), rk), real(matmul(m4, m), rk), real(dot_product(m4(:, 1), x(1:3)), rk)])
  call put_complex([matmul(zm, k), matmul(k, zm), matmul(zm, int(k, 8)), matmul(zm, transpose(m)), matmul(transpose(m), zm)])
  call put_complex(cmplx([matmul(m, z8), matmul(z8, m), matmul(zm, m8), matmul(m8, zm), matmul(zm, z8), matmul(z8, zm)], kind=rk))
  call put_narrow(real([matmul(m, z4), matmul(z4, m), matmul(zm, m4), matmul(m4, zm), matmul(zm, z4), matmul(z4, zm)], rk))
  call put_complex([dot_product(zm(1, :), x(1:3)), dot_product(k(:, 1), zm(1, :))])
contains
  subroutine put(values)
    real(rk), intent(in) :: values(:)
    y(n + 1:n + size(values)) = values
    n = n + size(values)
  end subroutine

  subroutine put_complex(values)
    complex(rk), intent(in) :: values(:)
    call put(real(values) + 2 * aimag(values))
  end subroutine

  ! Differences cannot judge more digits than these have.
  subroutine put_narrow(values)
    real(rk), intent(in) :: values(:)
    call put(values * 1e-4_rk)
  end subroutine
end subroutine

pure real(rk) function blend(p, q)
  real(rk), intent(in) :: p, q
  blend = p + q + p * q
end function

pure real(rk) function blend_values(p, q)
  real(rk), value :: p, q
  blend_values = p + q + p * q
end function

pure complex(rk) function turn(p, q)
  complex(rk), intent(in) :: p, q
  turn = p * q
end function

! The slopes of all results along a direction, and the gradient of a weighted sum of them.
subroutine slopes(point, direction, weights, dy, gradient)
  use ad
  real(8) :: point(6), direction(6), weights(results), dy(results), gradient(6)
  real(rk) :: x(6), dx(6), y(results), shadow(results)
  x = real(point, rk); dx = real(direction, rk)
  call ad_forward(f, ad_wrt, x, dx, ad_wrt, y, shadow)
  dy = real(shadow, 8); shadow = real(weights, rk); dx = 0
  call ad_reverse(f, ad_wrt, x, dx, ad_wrt, y, shadow)
  gradient = real(dx, 8)
end subroutine
