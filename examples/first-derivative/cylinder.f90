! The surface of a cylinder, and how it changes with the radius and the height.
module shapes
  implicit none
contains
  subroutine cylinder(r, h, area)
    real(8), intent(in) :: r, h
    real(8), intent(out) :: area
    area = 2 * acos(-1d0) * r * (r + h)
  end subroutine
end module

program main
  use ad
  use shapes
  implicit none
  real(8) :: r = 1, h = 2, area, dr, dh, darea

  ! The derivative along one direction.
  dr = 1
  call ad_forward(cylinder, ad_wrt, r, dr, h, ad_wrt, area, darea)
  print '(a, f0.6)', 'd area / d r = ', darea

  ! The value and the whole gradient, in one call.
  dr = 0
  dh = 0
  darea = 1
  call ad_reverse(cylinder, ad_wrt, r, dr, ad_wrt, h, dh, ad_wrt, area, darea)
  print '(3(a, f0.6), a)', 'area = ', area, ', gradient = (', dr, ', ', dh, ')'
end program
