! The dispersion energy of a cluster by its positions: PBE0 with rational damping and the three-body term.
module job
  use dftd3
  use mctc_env, only: error_type
  use mctc_io, only: structure_type, new
  implicit none
  integer, parameter :: atoms = 48, inputs = 3 * atoms, outputs = 1
  integer, parameter :: elements(*) = [6, 1, 8, 1, 7, 1, 16, 6]
  type(structure_type) :: cluster
  type(d3_model) :: model
  type(rational_damping_param) :: damping
contains
  subroutine start(positions) bind(c)
    real(8), intent(inout) :: positions(3, atoms)
    type(d3_param) :: fitted
    type(error_type), allocatable :: error
    integer :: i
    ! A shaken grid, in bohr, on which neighbours are about a bond apart.
    do i = 0, atoms - 1
      positions(:, i + 1) = 3.1d0 * [mod(i, 3), mod(i / 3, 4), i / 12] + 0.4d0 * positions(:, i + 1)
    end do
    call new(cluster, reshape(elements, [atoms], pad=elements), positions)
    call new_d3_model(model, cluster)
    call get_rational_damping(fitted, 'pbe0', error, s9=1d0)
    if (allocated(error)) error stop error%message
    call new_rational_damping(damping, fitted)
  end subroutine

  subroutine evaluate(positions, energy) bind(c)
    real(8), intent(in) :: positions(3, atoms)
    real(8), intent(out) :: energy(outputs)
    cluster%xyz(:, :) = positions
    call get_dispersion(cluster, model, damping, realspace_cutoff(), energy(1))
  end subroutine

  subroutine library_gradient(positions, gradient) bind(c)
    real(8), intent(in) :: positions(3, atoms)
    real(8), intent(out) :: gradient(3, atoms)
    real(8) :: energy, virial(3, 3)
    cluster%xyz(:, :) = positions
    call get_dispersion(cluster, model, damping, realspace_cutoff(), energy, gradient, virial)
  end subroutine
end module
