// LLVM's analyses, which its C API lacks. Nothing here decides anything.
#include "llvm-c/Core.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace {
struct Flow {
  DominatorTree Dominators;
  LoopInfo Loops;
  explicit Flow(Function &F) : Dominators(F), Loops(Dominators) {}
};

struct Evolution : Flow {
  TargetLibraryInfoImpl LibraryTables;
  TargetLibraryInfo Library;
  AssumptionCache Assumptions;
  ScalarEvolution Scalars;
  explicit Evolution(Function &F)
      : Flow(F), LibraryTables(F.getParent()->getTargetTriple()), Library(LibraryTables), Assumptions(F),
        Scalars(F, Library, Assumptions, Dominators, Loops) {}
};

// Text goes back as a copy that `LLVMDisposeMessage` frees.
char *message(StringRef Text) { return strndup(Text.data() ? Text.data() : "", Text.size()); }
} // namespace

extern "C" {

// For each block: its immediate dominator, the header of its innermost loop, and that of the loop around it.
void adcc_flow(Function *F, BasicBlock **Blocks, size_t Count, BasicBlock **Facts) {
  Flow Analyses(*F);
  for (BasicBlock *Block : ArrayRef(Blocks, Count)) {
    DomTreeNode *Parent = Analyses.Dominators[Block]->getIDom();
    Loop *Inner = Analyses.Loops.getLoopFor(Block), *Outer = Inner ? Inner->getParentLoop() : nullptr;
    *Facts++ = Parent ? Parent->getBlock() : nullptr;
    *Facts++ = Inner ? Inner->getHeader() : nullptr;
    *Facts++ = Outer ? Outer->getHeader() : nullptr;
  }
}

Evolution *adcc_evolution_new(Function *F) { return new Evolution(*F); }
void adcc_evolution_free(Evolution *E) { delete E; }
const SCEV *adcc_scev_of(Evolution *E, Value *V) { return E->Scalars.getSCEV(V); }

// The signed bounds of an integer of at most 64 bits, and a number that divides it.
void adcc_scev_bounds(Evolution *E, const SCEV *S, int64_t *Bounds) {
  ConstantRange Range = E->Scalars.getSignedRange(S);
  Bounds[0] = Range.getSignedMin().getSExtValue();
  Bounds[1] = Range.getSignedMax().getSExtValue();
  Bounds[2] = int64_t(1) << std::min(E->Scalars.getMinTrailingZeros(S), 20u);
}

// How often the back edge is taken if the loop ends at its latch, as an i64.
const SCEV *adcc_scev_back_edges(Evolution *E, BasicBlock *Header) {
  Loop *L = E->Loops.getLoopFor(Header);
  const SCEV *Count = E->Scalars.getExitCount(L, L->getLoopLatch());
  if (isa<SCEVCouldNotCompute>(Count) || Count->getType()->getIntegerBitWidth() > 64) return nullptr;
  return E->Scalars.getNoopOrZeroExtend(Count, Type::getInt64Ty(Header->getContext()));
}

// Splits `start + step * iteration` of the given loop.
bool adcc_scev_affine(Evolution *E, const SCEV *S, BasicBlock *Header, const SCEV **Parts) {
  auto *Recurrence = dyn_cast<SCEVAddRecExpr>(S);
  if (!Recurrence || !Recurrence->isAffine() || Recurrence->getLoop()->getHeader() != Header) return false;
  Parts[0] = Recurrence->getStart();
  Parts[1] = Recurrence->getStepRecurrence(E->Scalars);
  return true;
}

Value *adcc_scev_pointer_base(Evolution *E, const SCEV *S) {
  auto *Base = dyn_cast<SCEVUnknown>(E->Scalars.getPointerBase(S));
  return Base ? Base->getValue() : nullptr;
}

const SCEV *adcc_scev_minus(Evolution *E, const SCEV *A, const SCEV *B) {
  const SCEV *Difference = E->Scalars.getMinusSCEV(A, B);
  return isa<SCEVCouldNotCompute>(Difference) ? nullptr : Difference;
}

Value *adcc_scev_constant(const SCEV *S) { return isa<SCEVConstant>(S) ? cast<SCEVConstant>(S)->getValue() : nullptr; }

bool adcc_scev_can_expand(Evolution *E, const SCEV *S, Instruction *Before) {
  return SCEVExpander(E->Scalars, "").isSafeToExpandAt(S, Before);
}

Value *adcc_scev_expand(Evolution *E, const SCEV *S, Instruction *Before) {
  return SCEVExpander(E->Scalars, "").expandCodeFor(S, nullptr, Before->getIterator());
}

bool adcc_is_speculatable(Instruction *I) { return isSafeToSpeculativelyExecute(I); }
bool adcc_may_write(Instruction *I) { return I->mayWriteToMemory(); }
bool adcc_may_read(Instruction *I) { return I->mayReadFromMemory(); }
bool adcc_may_unwind(CallBase *Call) { return !Call->doesNotThrow(); }
bool adcc_only_reads_argument(CallBase *Call, unsigned Index) { return Call->onlyReadsMemory(Index); }
uint64_t adcc_dereferenceable_bytes(CallBase *Call, unsigned Index) { return Call->getParamDereferenceableBytes(Index); }
Type *adcc_by_value_type(Argument *Parameter) { return Parameter->getParamByValType(); }
Type *adcc_by_value_argument_type(CallBase *Call, unsigned Index) { return Call->getParamByValType(Index); }

bool adcc_global_has_attribute(GlobalVariable *Global, const char *Name, size_t Length) {
  return Global->hasAttribute(StringRef(Name, Length));
}

bool adcc_may_have_byte(Constant *C, unsigned Byte) {
  auto *Integer = dyn_cast<ConstantInt>(C);
  return Integer ? !Integer->getValue().zextOrTrunc(512).extractBits(8, 8 * Byte).isZero() : !isa<UndefValue>(C);
}

char *adcc_accessed_type_name(Instruction *Access) {
  MDNode *Tag = Access->getMetadata(LLVMContext::MD_tbaa);
  auto *Type = Tag && Tag->getNumOperands() > 1 ? dyn_cast<MDNode>(Tag->getOperand(1)) : nullptr;
  auto *Name = Type ? dyn_cast<MDString>(Type->getOperand(0)) : nullptr;
  return message(Name ? Name->getString() : "");
}

bool adcc_accesses_member(Instruction *Access) {
  MDNode *Tag = Access->getMetadata(LLVMContext::MD_tbaa);
  return Tag && Tag->getNumOperands() > 1 && Tag->getOperand(0) != Tag->getOperand(1);
}

bool adcc_may_alias_by_type(Instruction *One, Instruction *Other) {
  static const TargetLibraryInfoImpl NoLibrary{Triple()};
  TargetLibraryInfo Library(NoLibrary);
  // Adding the analysis to the results would instantiate a class of LLVM's, and so make every command need its library.
  AAResults Results(Library);
  SimpleAAQueryInfo Query(Results);
  TypeBasedAAResult ByType(false);
  return ByType.alias(MemoryLocation::get(One), MemoryLocation::get(Other), Query, nullptr) != AliasResult::NoAlias;
}

char *adcc_demangle(const char *Name, size_t Length) { return message(demangle(StringRef(Name, Length))); }

// The unqualified name in a mangled one, or nothing.
char *adcc_base_name(const char *Name) {
  ItaniumPartialDemangler Demangler;
  char *Base = Demangler.partialDemangle(Name) ? nullptr : Demangler.getFunctionBaseName(nullptr, nullptr);
  return Base ? Base : message("");
}

// The name with its scopes, and without the return type and the parameters, or nothing.
char *adcc_qualified_name(const char *Name) {
  ItaniumPartialDemangler Demangler;
  char *Qualified = Demangler.partialDemangle(Name) ? nullptr : Demangler.getFunctionName(nullptr, nullptr);
  return Qualified ? Qualified : message("");
}

bool adcc_is_same_operation(Instruction *I, Instruction *Other) {
  return I->isSameOperationAs(Other, Instruction::CompareIgnoringAlignment | Instruction::CompareUsingIntersectedAttrs);
}

// A name in Rust comes with its path, and without generic arguments.
char *adcc_scope_function(DILocalScope *Scope) {
  DISubprogram *Function = Scope->getSubprogram();
  if (!Function->getUnit() || !Function->getUnit()->getProducer().contains("rustc")) return message(Function->getName());
  std::string Path = Function->getName().split('<').first.str();
  for (DIScope *Outer = Function->getScope(); Outer && !isa<DIFile>(Outer); Outer = Outer->getScope())
    if (!Outer->getName().starts_with("{impl")) Path = (Outer->getName().split('<').first + "::" + Path).str();
  return message(Path);
}

char *adcc_verify(Function *F) {
  std::string Text;
  raw_string_ostream Stream(Text);
  return verifyFunction(*F, &Stream) ? message(Text) : nullptr;
}

// Reports the address and the name of each variable that lives in memory.
void adcc_list_variables(Function *F, void *Receiver, void (*Receive)(void *, Value *, const char *, size_t)) {
  for (Instruction &I : instructions(F))
    for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
      if (Value *Address = Record.isDbgValue() ? nullptr : Record.getAddress())
        Receive(Receiver, Address, Record.getVariable()->getName().data(), Record.getVariable()->getName().size());
}

// The type of the result, at index 0, or of a parameter: a word for each layer from the outside in, such as
// "pointer const struct:grid". The last word is `void`, `struct:NAME`, `base:NAME` or `other`.
char *adcc_declared_type(Function *F, unsigned Index, unsigned *Count) {
  DISubprogram *Program = F->getSubprogram();
  *Count = Program && Program->getType() ? Program->getType()->getTypeArray().size() : 0;
  if (Index >= *Count) return LLVMCreateMessage("other");
  std::string Words;
  for (const DIType *Type = Program->getType()->getTypeArray()[Index];;) {
    if (!Type) return LLVMCreateMessage((Words + "void").c_str());
    switch (Type->getTag()) {
    case dwarf::DW_TAG_base_type: return LLVMCreateMessage((Words + "base:" + Type->getName().str()).c_str());
    case dwarf::DW_TAG_structure_type: return LLVMCreateMessage((Words + "struct:" + Type->getName().str()).c_str());
    case dwarf::DW_TAG_pointer_type:
    case dwarf::DW_TAG_reference_type: Words += "pointer "; break;
    case dwarf::DW_TAG_const_type: Words += "const "; break;
    case dwarf::DW_TAG_typedef:
    case dwarf::DW_TAG_restrict_type: break;
    default: return LLVMCreateMessage((Words + "other").c_str());
    }
    Type = cast<DIDerivedType>(Type)->getBaseType();
  }
}

Constant *adcc_fold(Constant *C, Module *M) { return ConstantFoldConstant(C, M->getDataLayout()); }

// Whether the name of a function's processor implies features that it does not list, as rustc leaves it to.
bool adcc_has_features(Function *F, const char *Needed) {
  static const bool IsRegistered = !InitializeNativeTarget();
  std::string Error, Listed = F->getFnAttribute("target-features").getValueAsString().str();
  const Triple &System = F->getParent()->getTargetTriple();
  const Target *Family = IsRegistered ? TargetRegistry::lookupTarget(System, Error) : nullptr;
  auto with = [&](const std::string &Features) {
    StringRef Processor = F->getFnAttribute("target-cpu").getValueAsString();
    return std::unique_ptr<MCSubtargetInfo>(Family->createMCSubtargetInfo(System, Processor, Features))->getFeatureBits();
  };
  return Family && with(Listed) == with(Listed.empty() ? Needed : Listed + "," + Needed);
}
}
