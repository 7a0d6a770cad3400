// What making code for a GPU needs and LLVM's C API lacks. Nothing here decides anything.
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/IPO/Internalize.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace {
struct Limits {
  DominatorTree Dominators;
  LoopInfo Loops;
  TargetLibraryInfoImpl LibraryTables;
  TargetLibraryInfo Library;
  AssumptionCache Assumptions;
  ScalarEvolution Scalars;
  LazyValueInfo Values;
  explicit Limits(Function &F)
      : Dominators(F), Loops(Dominators), LibraryTables(F.getParent()->getTargetTriple()), Library(LibraryTables),
        Assumptions(F), Scalars(F, Library, Assumptions, Dominators, Loops), Values(&Assumptions, &F.getDataLayout()) {}

  // LLVM's analyses do not carry a test of an operand over to a result that was computed before the test.
  ConstantRange rangeAt(Value *V, Instruction *At, unsigned Depth = 8) {
    ConstantRange Range = Scalars.getSignedRange(Scalars.getSCEV(V));
    auto Narrow = [&](ConstantRange Other) { Range = Range.intersectWith(Other, ConstantRange::Signed); };
    auto Operand = [&](unsigned Index) { return rangeAt(cast<User>(V)->getOperand(Index), At, Depth - 1); };
    Narrow(Values.getConstantRange(V, At, /*UndefAllowed=*/false));
    if (Depth == 0) return Range;
    if (auto *Binary = dyn_cast<BinaryOperator>(V)) Narrow(Operand(0).binaryOp(Binary->getOpcode(), Operand(1)));
    if (auto *Choice = dyn_cast<MinMaxIntrinsic>(V)) Narrow(ConstantRange::intrinsic(Choice->getIntrinsicID(), {Operand(0), Operand(1)}));
    if (isa<ZExtInst, SExtInst, TruncInst>(V)) Narrow(Operand(0).castOp(cast<CastInst>(V)->getOpcode(), Range.getBitWidth()));
    return Range;
  }
};

void eraseNamedMetadata(Module &M) {
  while (!M.named_metadata_empty()) M.eraseNamedMetadata(&*M.named_metadata_begin());
}
} // namespace

extern "C" {

Limits *adcc_limits_new(Function *F) { return new Limits(*F); }
void adcc_limits_free(Limits *L) { delete L; }

// 0 if there is no bound. May leave unused instructions before the loop.
uint64_t adcc_most_iterations(Limits *L, BasicBlock *Header) {
  Loop *Own = L->Loops.getLoopFor(Header);
  uint64_t Known = L->Scalars.getSmallConstantMaxTripCount(Own);
  const SCEV *BackEdges = L->Scalars.getSymbolicMaxBackedgeTakenCount(Own);
  BasicBlock *Before = Own->getLoopPreheader();
  SCEVExpander Expander(L->Scalars, "");
  if (!Before || isa<SCEVCouldNotCompute>(BackEdges) || !Expander.isSafeToExpandAt(BackEdges, Before->getTerminator())) return Known;
  Value *Count = Expander.expandCodeFor(BackEdges, nullptr, Before->getTerminator()->getIterator());
  uint64_t Most = L->rangeAt(Count, Before->getTerminator()).getUnsignedMax().getLimitedValue() + 1;
  return Known && (!Most || Known < Most) ? Known : Most;
}

// The signed bounds of an integer of at most 64 bits, given the tests that lead to an instruction.
void adcc_bounds_at(Limits *L, Value *V, Instruction *At, int64_t *Bounds) {
  ConstantRange Range = L->rangeAt(V, At);
  Bounds[0] = Range.isEmptySet() ? 0 : Range.getSignedMin().getSExtValue();
  Bounds[1] = Range.isEmptySet() ? 0 : Range.getSignedMax().getSExtValue();
}

void adcc_retarget(Module *M, const char *Name) {
  eraseNamedMetadata(*M);
  M->setTargetTriple(Triple(Name));
  M->setDataLayout(M->getTargetTriple().computeDataLayout());
}

// Brings in what the module needs of a library, as internal definitions.
bool adcc_link_needed(Module *M, const char *Bytes, size_t Length) {
  auto Library = getLazyBitcodeModule(MemoryBufferRef(StringRef(Bytes, Length), ""), M->getContext());
  if (!Library) return consumeError(Library.takeError()), false;
  if (errorToBool((*Library)->materializeMetadata())) return false;
  eraseNamedMetadata(**Library);
  (*Library)->setTargetTriple(M->getTargetTriple());
  (*Library)->setDataLayout(M->getDataLayout());
  return !Linker::linkModules(*M, std::move(*Library), Linker::LinkOnlyNeeded, [](Module &Joined, const StringSet<> &Added) {
    internalizeModule(Joined, [&](const GlobalValue &Global) { return !Added.contains(Global.getName()); });
  });
}

// Leaves the module with no definition that others could use, and nothing that runs by itself.
void adcc_close_module(Module *M, bool KeepsUsed) {
  M->setModuleInlineAsm("");
  for (GlobalVariable &Variable : make_early_inc_range(M->globals()))
    if (Variable.hasAppendingLinkage() && !(KeepsUsed && Variable.getName().ends_with(".used"))) Variable.eraseFromParent();
  for (GlobalValue &Global : M->global_values())
    if (!Global.isDeclaration() && !Global.hasAppendingLinkage()) Global.setLinkage(GlobalValue::InternalLinkage);
  for (GlobalObject &Global : M->global_objects()) Global.setComdat(nullptr);
}

const char *adcc_variable_note(GlobalVariable *Variable, const char *Key) {
  return Variable->hasAttribute(Key) ? Variable->getAttribute(Key).getValueAsString().data() : nullptr;
}
void adcc_set_variable_note(GlobalVariable *Variable, const char *Key, const char *Text) { Variable->addAttribute(Key, Text); }

void adcc_set_type(Value *V, Type *T) { V->mutateType(T); }

void adcc_expand_constant_users(Constant *C) {
  convertUsersOfConstantsToInstructions({C});
  C->removeDeadConstantUsers();
}
}
