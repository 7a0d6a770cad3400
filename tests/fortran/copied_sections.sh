#!/bin/bash
# A section that is not contiguous is copied, so a second path to it stops the program.
. "$(dirname "$0")/../script.bash"

cat > sections.f90 <<'END'
module model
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
end module
program main
  use ad
  use model
  real(8) :: d(2) = 0, cost, seed = 1
  type(particle) :: p(3) = particle(1, 2), dp(3) = particle(0, 0)
  character :: which
  grid = other
  call get_command_argument(1, which)
  if (which == 'a') call ad_reverse(of_row, ad_wrt, other(1, :), d, ad_wrt, cost, seed)
  if (which == 'b') call ad_reverse(of_row, ad_wrt, field(1, :), d, ad_wrt, cost, seed)
  if (which == 'c') call ad_forward(of_row, ad_wrt, grid(1, :), d, ad_wrt, cost, seed)
  if (which == 'd') call ad_reverse(of_pairs, ad_wrt, p(::2), dp(::2), ad_wrt, p(:2), dp(:2), ad_wrt, cost, seed)
  if (which == 'e') call ad_reverse(of_pairs, ad_wrt, p(::2), dp(::2), p(:2), ad_wrt, cost, seed)
  print '(3i3)', nint([d, dp(3)%x])
end program
END
adfc -O2 sections.f90 -o sections
prints ' 15 15  0' ./sections a
refuses 'sections.f90:27:.*`.*field`, which the function also uses by name' ./sections b
refuses 'sections.f90:28:.*`.*grid`, which the function also uses by name' ./sections c
refuses 'sections.f90:29:.*shadows of sections of a derived type overlap' ./sections d
prints '  0  0  2' ./sections e
