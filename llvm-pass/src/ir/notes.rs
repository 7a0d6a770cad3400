//! What the engine writes on the IR itself. That is only what must follow code through inlining, copying, LLVM's passes
//! or an object file. All else lives in the side table of the stage that finds it.

use std::borrow::Cow;

/// A number, or a constant, on an instruction. Passes may drop it, but never put it on another operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    /// A store that stands for an addition of its value: an atomic one of the program's, or any of a tangent in reverse mode.
    Adds,
    /// An allocation shares this number with the calls that push, clear and pop its shadow.
    Allocation,
    /// An index into a struct's array member: the bytes that it stays within.
    Extent,
    /// The record of a Fortran host's variables.
    Host,
    /// A load or store of a struct's integer member.
    Integer,
    /// A load of a struct's pointer member: a number for that member.
    Member,
    /// An access in generated code. Accesses with different numbers touch different memory.
    MemoryClass,
    /// A guarded product whose slope is only infinite where its value is: 1 in forward mode, 0 in reverse.
    PlainSlope,
    /// A load of a pointer, or a copy: a constant of the type of the elements there.
    Pointee,
    /// A store that is made after the reverse sweep.
    Postponed,
    /// A load or a copy from memory that existed on entry, before anything that varies is stored to any.
    Pristine,
    /// A step of a slope that must raise no floating-point exception, whatever its operands are.
    Quiet,
    /// An operation on the bits of reals: a constant of their type.
    OnReals,
    /// The branch of a loop that hardly ever runs.
    Rare,
    /// The allocation of the lanes' copies, which the loop after it writes before it reads them.
    Scratch,
    /// An instruction's fast-math flags, until the derivative is finished.
    SetAsideFlags,
    /// An access to an adjoint that other threads may add to.
    Shared,
    /// An atomic sum on a device that is part of a request.
    Sum,
    /// A guarded product that would raise no exception which anyone sees, unless the function has raised one.
    Tame,
    /// A comparison that may tie, in an inner reverse request that does not move what it tests.
    Unmoved,
    /// A load: a test has shown that this many loops around it do not write what it reads.
    Undisturbed,
    /// A request: a constant of the type that this argument points at.
    TypeOfArgument(usize),
    /// A request: this argument is a whole variable.
    VariableAsArgument(usize),
}

impl Tag {
    /// What the analysis of an inner request found, and does not hold for an outer one.
    pub const OF_ONE_REQUEST: [Tag; 4] = [Tag::MemoryClass, Tag::Pristine, Tag::Shared, Tag::Undisturbed];
    /// What no stage reads after lowering.
    pub const UNTIL_LOWERED: [Tag; 13] = {
        use Tag::*;
        [
            Allocation,
            Extent,
            Integer,
            Member,
            MemoryClass,
            PlainSlope,
            Pointee,
            Pristine,
            Scratch,
            SetAsideFlags,
            Tame,
            Undisturbed,
            Unmoved,
        ]
    };

    pub(super) fn spelling(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Tag::Adds => "adcc.adds",
            Tag::Allocation => "adcc.allocation",
            Tag::Extent => "adcc.extent",
            Tag::Host => "adcc.host",
            Tag::Integer => "adcc.integer",
            Tag::Member => "adcc.member",
            Tag::MemoryClass => "adcc.class",
            Tag::PlainSlope => "adcc.plain",
            Tag::Pointee => "adcc.pointee",
            Tag::Postponed => "adcc.postponed",
            Tag::Pristine => "adcc.pristine",
            Tag::Quiet => "adcc.quiet",
            Tag::OnReals => "adcc.reals",
            Tag::Rare => "adcc.rare",
            Tag::Scratch => "adcc.scratch",
            Tag::SetAsideFlags => "adcc.flags",
            Tag::Shared => "adcc.shared",
            Tag::Sum => "adcc.sum",
            Tag::Tame => "adcc.tame",
            Tag::Undisturbed => "adcc.undisturbed",
            Tag::Unmoved => "adcc.unmoved",
            Tag::TypeOfArgument(index) => return format!("adcc.type.{index}").into(),
            Tag::VariableAsArgument(index) => return format!("adcc.variable.{index}").into(),
        })
    }
}

/// An attribute of a function or a call, with some text. Objects store the spellings, so those must stay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Note {
    /// A function that stands for an `ArrayRule`.
    ArrayRule,
    /// The barrier that follows the clearing of a block's shadows on a device.
    AtStart,
    /// A wrapper of a Fortran procedure. Its first call is of the function that it wraps.
    ByValue,
    /// A call that is known to write only constants, and to return one.
    ConstantCall,
    /// The entry of a request.
    Entry,
    /// The types of a Fortran procedure's arguments, as flang spells them, one a line.
    FortranSignature,
    /// A function that was compiled from XAIF, and that no request has differentiated yet.
    FromXaif,
    /// A call of a function that only its type suggests as the target of an indirect call.
    GuessedCall,
    /// A copy of a well-known function that has its formula already, or is the body within it.
    HasFormula,
    /// A call that passes addresses because it does not know its procedure's interface.
    ImplicitCall,
    /// A function that stands in for an inactive one.
    Inactive,
    /// A function that was made for sets rather than tangents.
    MovesSets,
    /// The body of an offload: `launcher;kernel name;flags of each array;position`.
    Offload,
    /// A call of a function in the body that `AD_RULE` puts in its place.
    OriginalCall,
    /// A target whose derivative a driver runs, so that any request around that one is the user's.
    Outermost,
    /// The parameters of a target to which the procedure is seen to have another way, whatever the language allows.
    Overlapping,
    /// A function that may have been simplified since its pointees were read.
    PointeesRead,
    /// A function that each lane can call for itself.
    Repeatable,
    /// A call that is a `Request`.
    Request,
    /// The `Role` of a driver's target.
    Role,
    /// The function that holds the whole of a request's work.
    Root,
    /// A call that names a part of an `ArrayRule`.
    RulePart,
    /// A function of the runtime, and its indirect calls.
    Runtime,
    /// A call in one of our own models, which is written to be right at its kinks.
    Settled,
    /// The number of the file that a function is from, once files are joined to be written as C.
    SourceFile,
    /// A function that is specialised on the procedures that it is passed.
    Specialised,
    /// A request in two halves.
    Split,
    /// A function that stands for a parallel region. Calling it runs it on every thread of a new team, and returns the
    /// sum of their results.
    Team,
    /// A function that the threads of a team run.
    Threaded,
    /// A call on a device, with the name of the function that it really calls.
    Vendor,
}

impl Note {
    /// What a function that is made from another does not take over.
    pub(super) const OF_ONE_FUNCTION: [Note; 3] = [Note::Entry, Note::Root, Note::Runtime];

    pub const fn spelling(self) -> &'static str {
        match self {
            Note::ArrayRule => "adcc-array-rule",
            Note::AtStart => "adcc-at-start",
            Note::ByValue => "adcc-by-value",
            Note::ConstantCall => "adcc-constant",
            Note::Entry => "adcc-entry",
            Note::FortranSignature => "adcc-fortran-signature",
            Note::FromXaif => "adcc-xaif",
            Note::GuessedCall => "adcc-guessed",
            Note::HasFormula => "adcc-has-formula",
            Note::ImplicitCall => "adcc-implicit-interface",
            Note::Inactive => "adcc-inactive",
            Note::MovesSets => "adcc-moves-sets",
            Note::Offload => "adcc-offload",
            Note::OriginalCall => "adcc-original",
            Note::Outermost => "adcc-outermost-watched",
            Note::Overlapping => "adcc-overlapping",
            Note::PointeesRead => "adcc-pointees-read",
            Note::Repeatable => "adcc-repeatable",
            Note::Request => "adcc-request",
            Note::Role => "adcc-watched",
            Note::Root => "adcc-root",
            Note::RulePart => "adcc-part",
            Note::Runtime => "adcc-runtime",
            Note::Settled => "adcc-settled",
            Note::SourceFile => "adcc-file",
            Note::Specialised => "adcc-specialised",
            Note::Split => "adcc-split",
            Note::Team => "adcc-team",
            Note::Threaded => "adcc-threaded",
            Note::Vendor => "adcc-vendor",
        }
    }
}
