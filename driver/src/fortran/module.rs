//! The Fortran module `ad`. It holds interfaces only: the engine replaces each call, so there is nothing to link.

/// The words that may follow the procedure in `ad_forward` and `ad_reverse`.
const MOST_WORDS: usize = 64;
/// A procedure can be one of this many first words. Each position takes a specific interface of its own.
const PROCEDURE_POSITIONS: usize = 6;

/// The words that may follow the procedure in a request for a matrix, whose marks take no shadows.
const MATRIX_WORDS: usize = 24;

const SPARSE: &str = "type, public :: ad_sparse\n\
    integer(4) :: rows = 0, columns = 0, version = 0\n\
    integer(8), private :: hidden(4) = 0\n\
    integer(4), pointer, contiguous :: row_start(:) => null(), column(:) => null()\n\
    real(8), pointer, contiguous :: value(:) => null()\n\
    end type\n";

fn sweep(form: &str, [declared, leading]: [&str; 2], words: usize, procedure_at: usize) -> String {
    let declaration = |position| match position == procedure_at {
        true => format!("procedure() :: a{position}\n"),
        false => format!("class(*), optional :: a{position}(..)\n"),
    };
    let names: String = (1..=words).map(|position| format!(", &\na{position}")).collect();
    let declarations: String = (1..=words).map(declaration).collect();
    format!(
        "subroutine like_{form}_{procedure_at}({leading}f{names})\n{declared}procedure() :: f\n{declarations}end subroutine\n"
    )
}

/// Requests of one form. `leading` declares the arguments before their procedure, and names them. They share their
/// interfaces, since every file that uses the module has to read those.
fn requests(names: &[&str], leading: [&str; 2], words: usize) -> String {
    let (form, positions) = (names[0], || 0..=PROCEDURE_POSITIONS);
    let request = |name: &&str| {
        let declared: String =
            positions().map(|at| format!("procedure(like_{form}_{at}) :: adcc_ad_{name}_{at}\n")).collect();
        declared + &generic(name, &positions().map(|at| format!("procedure adcc_ad_{name}_{at}\n")).collect::<String>())
    };
    let interfaces: String = positions().map(|at| sweep(form, leading, words, at)).collect();
    format!("abstract interface\n{interfaces}end interface\n{}", names.iter().map(request).collect::<String>())
}

/// Calls that bring a rule. They take no procedure among their words.
fn applications(names: &[&str], leading: [&str; 2]) -> String {
    let application = |name: &&str| {
        let declared = format!("procedure(like_{}_0) :: adcc_ad_{name}_0\n", names[0]);
        declared + &generic(name, &format!("procedure adcc_ad_{name}_0\n"))
    };
    let interface = sweep(names[0], leading, MOST_WORDS, 0);
    format!("abstract interface\n{interface}end interface\n{}", names.iter().map(application).collect::<String>())
}

fn generic(name: &str, specifics: &str) -> String {
    format!("public :: ad_{name}\ninterface ad_{name}\n{specifics}end interface\n")
}

fn numbered(name: &str, last: &str) -> String {
    let specific = |kind| {
        format!(
            "subroutine adcc_ad_{name}_{kind}(f, argument, d)\nprocedure() :: f\ninteger({kind}), value :: argument\n\
             {last} :: d\nend subroutine\n"
        )
    };
    [4, 8].map(specific).concat()
}

pub fn source() -> String {
    let (lanes, dense) = (["integer(4), value :: k\n", "k, "], ["class(*) :: r(..)\n", "r, "]);
    let sparse = ["import\ntype(ad_sparse), intent(inout) :: r\n", "r, "];
    let pullback = ["import\ntype(ad_pullback), intent(inout) :: r\n", "r, "];
    let requests = [
        requests(&["forward", "reverse"], ["", ""], MOST_WORDS),
        requests(&["forward_lanes", "reverse_lanes"], lanes, MOST_WORDS),
        requests(&["gradient", "jacobian", "hessian", "check", "check_forward", "check_reverse"], dense, MATRIX_WORDS),
        requests(&["hessian_vector"], ["class(*) :: r(..), v(..)\n", "r, v, "], MATRIX_WORDS),
        requests(&["sparse_jacobian", "sparse_hessian"], sparse, MATRIX_WORDS),
        requests(&["record"], pullback, MOST_WORDS),
        applications(&["apply"], ["procedure() :: g, h\n", "g, h, "]),
        applications(&["apply_forward", "apply_reverse", "at_root", "at_fixed_point"], ["procedure() :: g\n", "g, "]),
    ];
    let stop = |kind| {
        format!("elemental real({kind}) function adcc_ad_stop_{kind}(x)\nreal({kind}), value :: x\nend function\n")
    };
    let generics: [(&str, String); _] = [
        ("sparse_free", format!("subroutine adcc_ad_sparse_free(r)\n{}end subroutine\n", sparse[0])),
        ("pull_back", format!("subroutine adcc_ad_pull_back(r)\n{}end subroutine\n", pullback[0])),
        ("release", format!("subroutine adcc_ad_release(r)\n{}end subroutine\n", pullback[0])),
        ("rule", "subroutine adcc_ad_rule(f, g)\nprocedure() :: f, g\nend subroutine\n".to_owned()),
        ("differentiate", numbered("differentiate", "procedure(), pointer, intent(out)")),
        ("partial", numbered("partial", "procedure()")),
        ("inactive", "subroutine adcc_ad_inactive(f)\nprocedure() :: f\nend subroutine\n".to_owned()),
        ("accept_ties", "subroutine adcc_ad_accept_ties(f)\nprocedure() :: f\nend subroutine\n".to_owned()),
        ("checkpoint", "subroutine adcc_ad_checkpoint(count)\ninteger(4), value :: count\nend subroutine\n".to_owned()),
        (
            "try",
            "subroutine adcc_try(f, message)\nprocedure() :: f\ncharacter(*), intent(out) :: message\nend subroutine\n"
                .to_owned(),
        ),
        ("stop", [4, 8].map(stop).concat()),
    ];
    let generics = generics.map(|(name, specifics)| generic(name, &specifics));
    format!(
        "module ad\nprivate\n\
         integer(4), public, protected, bind(c, name='__ad_mark_argument') :: ad_wrt\n\
         integer(4), public, protected, bind(c, name='__ad_mark_global') :: ad_wrt_global\n\
         integer(4), public, protected, bind(c, name='__ad_mark_in') :: ad_in\n\
         integer(4), public, protected, bind(c, name='__ad_mark_out') :: ad_out\n\
         integer(4), public, protected, bind(c, name='__ad_mark_inout') :: ad_inout\n\
         integer(4), public, protected, bind(c, name='__ad_mark_in_optional') :: ad_in_optional\n\
         integer(4), public, protected, bind(c, name='__ad_mark_const') :: ad_const\n\
         integer(4), public, protected, bind(c, name='__ad_mark_saved') :: ad_saved\n\
         type, public :: ad_pullback\ninteger(8), private :: record = 0\nend type\n\
         {SPARSE}\
         {}{}end module\n",
        requests.concat(),
        generics.concat()
    )
}
