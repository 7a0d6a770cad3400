! The requests through a job in Fortran, and its sizes for the judge.
module requests
  use ad
  use job, only: inputs, outputs, evaluate
  implicit none
  integer, bind(c, name='inputs') :: input_count = inputs
  integer, bind(c, name='outputs') :: output_count = outputs
contains
  subroutine forward(x, dx, y, dy) bind(c)
    real(8) :: x(inputs), dx(inputs), y(outputs), dy(outputs)
    call ad_forward(evaluate, ad_wrt, x, dx, ad_wrt, y, dy)
  end subroutine

  subroutine reverse(x, dx, y, dy) bind(c)
    real(8) :: x(inputs), dx(inputs), y(outputs), dy(outputs)
    call ad_reverse(evaluate, ad_wrt, x, dx, ad_wrt, y, dy)
  end subroutine
end module
