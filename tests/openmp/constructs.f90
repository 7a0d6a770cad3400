! flang passes a region one record of addresses, and has its own code for loops, reductions and atomics.
! flags: -fopenmp
module model
  implicit none
  real(8) :: carried
  !$omp threadprivate(carried)
contains
  subroutine smooth(u, v, rate)
    real(8), intent(in) :: u(:, :), rate
    real(8), intent(inout) :: v(:, :)
    integer :: i, j
    !$omp do collapse(2) schedule(dynamic, 5)
    do j = 2, size(u, 2) - 1
      do i = 2, size(u, 1) - 1
        v(i, j) = u(i, j) + rate * (u(i - 1, j) * u(i + 1, j) - u(i, j - 1) + u(i, j + 1))
      end do
    end do
  end subroutine

  subroutine f(x, y)
    real(8), intent(in) :: x(3)
    real(8), intent(out) :: y
    real(8), allocatable :: u(:, :), v(:, :)
    real(8) :: scale, own, last, total, most, product, bins(2), scratch(3), tally
    integer :: i, j
    allocate(u(12, 12))
    scale = x(1) * x(2)
    !$omp parallel do firstprivate(scale) private(scratch) lastprivate(last) if(x(1) > 0)
    do j = 1, 12
      scratch = x * j / 12
      do i = 1, 12
        u(i, j) = sin(scratch(mod(i, 3) + 1) + scale * i)
      end do
      last = u(2, j)
    end do
    v = u
    total = 0; most = -9; product = 1; bins = 0; tally = 0; carried = x(3)
    !$omp parallel private(own) copyin(carried)
    call smooth(u, v, x(3) / 8)
    !$omp single
    own = v(3, 3) * carried
    !$omp end single copyprivate(own)
    !$omp do reduction(+: total, bins) reduction(max: most) schedule(guided)
    do j = 1, 12
      total = total + sum(v(:, j)**2) * own
      most = max(most, v(5, j))
      bins(mod(j, 2) + 1) = bins(mod(j, 2) + 1) + v(j, 4)
      !$omp atomic
      tally = tally + v(4, j) * x(1)
      !$omp critical
      product = product * (1 + v(6, j) / 9)
      !$omp end critical
    end do
    !$omp barrier
    !$omp workshare
    u = v * v
    !$omp end workshare
    !$omp end parallel
    !$omp parallel do simd
    do i = 1, 12
      v(i, 1) = u(i, 2) * x(2)
    end do
    !$omp parallel do
    do i = 1, 12
      !$omp atomic
      product = product * (1 + v(i, 1) / 9)
    end do
    y = total + most * last + product + bins(1) * bins(2) + tally
  end subroutine
end module

program check
  use ad
  use model
  use omp_lib
  implicit none
  real(8), parameter :: step = 1d-5
  real(8) :: x(3), dx(3), moved(3), want(3), y, dy, above
  integer :: threads, i
  x = [0.5d0, 1.25d0, -0.75d0]
  call omp_set_num_threads(1)
  do i = 1, 3
    moved = x; moved(i) = x(i) + step; call f(moved, above)
    moved(i) = x(i) - step; call f(moved, y)
    want(i) = (above - y) / (2 * step)
  end do
  do threads = 1, 4
    call omp_set_num_threads(threads)
    dx = 0; dy = 1
    call ad_reverse(f, ad_wrt, x, dx, ad_wrt, y, dy)
    if (.not. all(abs(dx - want) < 1d-6 * abs(want))) error stop 'reverse'
    want = dx
    if (threads == 1) above = sum(want)
    dx = 1
    call ad_forward(f, ad_wrt, x, dx, ad_wrt, y, dy)
    if (.not. abs(dy - above) + abs(sum(want) - above) < 1d-10 * abs(above)) error stop 'forward, or not as on one thread'
  end do
end program
