#!/bin/bash
# In C++ and Fortran, a view into a member of a marked object stops the request, and so does a shadow of another shape.
. "$(dirname "$0")/../script.bash"

cat > objects.cpp <<'END'
#include <ad.hpp>
#include <list>
#include <optional>
#include <vector>
using Vector = std::vector<double>;
struct Model { int id; Vector weights; };
struct Maybe { std::optional<Vector> weights; };
int main(int, char **words) {
  Model model{1, {2, 3}}, alike{1, {0, 0}}, shorter{1, {0}};
  Maybe maybe{Vector{2, 3}}, less{Vector{0}};
  std::list<double> list = {2}, empty;
  const double *view = &model.weights[1];
  switch (*words[1]) {
  case 'v': ad::reverse([=](const Model &m) { return m.weights[0] * *view; }, ad::wrt(model, alike)); break;
  case 'p': ad::reverse([](const Model *m) { return m->weights[1]; }, ad::wrt(&model, &shorter)); break;
  case 'o': ad::reverse([](const Maybe &m) { return (*m.weights)[1]; }, ad::wrt(maybe, less)); break;
  case 'l': ad::reverse([](const std::list<double> &l) { return l.front(); }, ad::wrt(list, empty)); break;
  }
}
END
cat > objects.f90 <<'END'
module model
  type state
    real(8), allocatable :: first(:), second(:)
  end type
  real(8), pointer :: view(:)
contains
  subroutine viewed(s, y)
    type(state), intent(in), target :: s
    real(8), intent(out) :: y
    y = s%first(1)*view(2)
  end subroutine
  subroutine corner(a, y)
    real(8), allocatable, intent(in) :: a(:, :)
    real(8), intent(out) :: y
    y = a(2, 3)
  end subroutine
end module
program main
  use ad
  use model
  type(state), target :: s, ds
  real(8), allocatable :: a(:, :), da(:, :)
  real(8) :: y, dy = 1
  s = state([1d0], [2d0, 3d0]); ds = state([0d0], [0d0, 0d0]); view => s%second
  allocate (a(2, 3), da(3, 2), source=0d0)
  if (command_argument_count() == 0) call ad_reverse(viewed, ad_wrt, s, ds, ad_wrt, y, dy)
  call ad_reverse(corner, ad_wrt, a, da, ad_wrt, y, dy)
end program
END
for level in -O0 -O2; do
    adcxx -std=c++17 $level objects.cpp -o objects
    refuses 'objects.cpp:14:.* reads marked memory' ./objects view
    refuses 'objects.cpp:15:.* shorter' ./objects pointer
    refuses 'objects.cpp:16:.* shorter' ./objects optional
    refuses 'objects.cpp:17:.* differs from it in size' ./objects list
    adfc $level objects.f90 -o objects
    refuses 'objects.f90:10:.* reads marked memory' ./objects
    refuses 'objects.f90:27:.* differ in type, shape' ./objects shape
done
