#!/bin/bash
# A section that is not contiguous is copied, so a second path to it stops the program.
. "$(dirname "$0")/../script.bash"

cat > sections.f90 <<'END'
module model
  use ad
  type particle
    real(8) :: x, v
  end type
  real(8) :: field(3, 2) = 3, other(3, 2) = 5
  real(8), allocatable :: grid(:, :)
contains
  subroutine of_row(row, cost)
    real(8) :: row(:), cost
    cost = sum(row * field(1, :) * grid(1, :))
  end subroutine
  subroutine of_pairs(a, b, cost)
    type(particle) :: a(:), b(:)
    real(8) :: cost
    cost = sum(a%x * b%v)
  end subroutine
  subroutine ask(row, d)
    real(8) :: row(:), d(2), cost, seed = 1
    call ad_reverse(of_row, ad_wrt, row, d, ad_wrt, cost, seed)
  end subroutine
end module
program main
  use ad
  use model
  real(8) :: d(2) = 0, h(2, 2), cost, seed = 1
  type(particle) :: p(3) = particle(1, 2), dp(3) = particle(0, 0)
  character :: which
  grid = other
  call get_command_argument(1, which)
  if (which == 'a') call ad_reverse(of_row, ad_wrt, other(1, :), d, ad_wrt, cost, seed)
  if (which == 'b') call ad_reverse(of_row, ad_wrt, field(1, :), d, ad_wrt, cost, seed)
  if (which == 'c') call ad_forward(of_row, ad_wrt, grid(1, :), d, ad_wrt, cost, seed)
  if (which == 'd') call ad_reverse(of_pairs, ad_wrt, p(::2), dp(::2), ad_wrt, p(:2), dp(:2), ad_wrt, cost, seed)
  if (which == 'e') call ad_reverse(of_pairs, ad_wrt, p(::2), dp(::2), p(:2), ad_wrt, cost, seed)
  if (which == 'f') call ask(other(1, :), d)
  if (which == 'g') call ask(field(1, :), d)
  if (which == 'h') call ask(grid(1, 2:1:-1), d)
  if (which == 'i') call ad_gradient(d, of_row, ad_in, other(1, :), ad_out, cost)
  if (which == 'j') call ad_gradient(d, of_row, ad_in, field(1, :), ad_out, cost)
  if (which == 'k') call ad_hessian(h, of_row, ad_in, grid(1, :), ad_out, cost)
  print '(3i3)', nint([d, dp(3)%x])
end program
END
adfc -O2 sections.f90 -o sections
prints ' 15 15  0' ./sections a
refuses 'sections.f90:32:.*`.*field`, which the function also uses by name' ./sections b
refuses 'sections.f90:33:.*`.*grid`, which the function also uses by name' ./sections c
refuses 'sections.f90:34:.*shadows of sections of a derived type overlap' ./sections d
prints '  0  0  2' ./sections e
prints ' 15 15  0' ./sections f
refuses 'sections.f90:20:.*`.*field`, which the function also uses by name' ./sections g
refuses 'sections.f90:11:.*reads marked memory through a pointer that has no shadow' ./sections h
prints ' 15 15  0' ./sections i
refuses 'sections.f90:40:.*`.*field`, which the function also uses by name' ./sections j
refuses 'sections.f90:41:.*`.*grid`, which the function also uses by name' ./sections k
