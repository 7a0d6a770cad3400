! The dispersion energy of a crystal by its positions and its strain, with zero damping. The structure is made inside
! the request.
module job
  use dftd3
  use mctc_env, only: error_type
  use mctc_io, only: structure_type, new
  implicit none
  integer, parameter :: atoms = 6, inputs = 3 * (atoms + 3), outputs = 1
  real(8), parameter :: cell(3, 3) = reshape([8.1d0, 0d0, 0d0, 0.9d0, 6.3d0, 0d0, -0.4d0, 0.7d0, 5.2d0], [3, 3])
  type(d3_model) :: model
  type(zero_damping_param) :: damping
  ! The widths smooth the cut-offs, at which differences would see steps.
  type(realspace_cutoff), parameter :: cutoff = &
    realspace_cutoff(cn=12d0, disp2=30d0, disp3=12d0, width2=5d0, width3=3d0)
contains
  ! The columns of x are the positions, then the strain.
  type(structure_type) function crystal(x)
    real(8), intent(in) :: x(3, atoms + 3)
    associate (positions => x(:, :atoms), strain => x(:, atoms + 1:))
      call new(crystal, [14, 8, 8, 6, 7, 1], positions + matmul(strain, positions), lattice=cell + matmul(strain, cell))
    end associate
  end function

  subroutine start(x) bind(c)
    real(8), intent(inout) :: x(3, atoms + 3)
    type(d3_param) :: fitted
    type(error_type), allocatable :: error
    integer :: i
    do i = 0, atoms - 1
      x(:, i + 1) = [2.7d0 * mod(i, 3), 3.1d0 * (i / 3), 2.5d0 * mod(i, 2)] + 0.3d0 * x(:, i + 1)
    end do
    x(:, atoms + 1:) = 0
    call new_d3_model(model, crystal(x))
    call get_zero_damping(fitted, 'pbe', error, s9=1d0)
    if (allocated(error)) error stop error%message
    call new_zero_damping(damping, fitted)
  end subroutine

  subroutine evaluate(x, energy) bind(c)
    real(8), intent(in) :: x(3, atoms + 3)
    real(8), intent(out) :: energy(outputs)
    call get_dispersion(crystal(x), model, damping, cutoff, energy(1))
  end subroutine

  subroutine library_gradient(x, gradient) bind(c)
    real(8), intent(in) :: x(3, atoms + 3)
    real(8), intent(out) :: gradient(3, atoms + 3)
    real(8) :: energy
    call get_dispersion(crystal(x), model, damping, cutoff, energy, gradient(:, :atoms), gradient(:, atoms + 1:))
  end subroutine
end module
