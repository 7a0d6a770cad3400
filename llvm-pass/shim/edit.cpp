// Edits of IR that LLVM's C API lacks. Nothing here decides anything.
#include "llvm-c/Core.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/BuildLibCalls.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace {
// Setting up the managers costs more than optimising a small function, so they are kept.
struct Passes {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder;
  StringMap<FunctionPassManager> Pipelines;

  Passes() {
    Builder.registerModuleAnalyses(Modules);
    Builder.registerCGSCCAnalyses(Components);
    Builder.registerFunctionAnalyses(Functions);
    Builder.registerLoopAnalyses(Loops);
    Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  }
};
} // namespace

extern "C" {

Passes *adcc_passes_new() { return new Passes; }
void adcc_passes_free(Passes *P) { delete P; }

bool adcc_passes_run(Passes *P, Function *F, const char *Text, size_t Length) {
  auto [Entry, IsNew] = P->Pipelines.try_emplace(StringRef(Text, Length));
  if (IsNew && errorToBool(P->Builder.parsePassPipeline(Entry->second, Entry->first()))) return false;
  Entry->second.run(*F, P->Functions);
  P->Functions.clear();
  return true;
}

Function *adcc_clone_function(Function *F) {
  ValueToValueMapTy Map;
  Function *Copy = CloneFunction(F, Map);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  Copy->setSection("");
  Copy->setPrefixData(nullptr);
  Copy->clearMetadata();
  for (BasicBlock &Block : *Copy)
    for (Instruction &I : Block) I.dropDbgRecords();
  return Copy;
}

void adcc_expect_rarely(Instruction *Branch) {
  Branch->setMetadata(LLVMContext::MD_prof, MDBuilder(Branch->getContext()).createUnlikelyBranchWeights());
}

void adcc_limit_effects(Function *F, bool Reads) {
  F->setMemoryEffects(MemoryEffects::inaccessibleMemOnly() | (Reads ? MemoryEffects::readOnly() : MemoryEffects::none()));
}

void adcc_delete_body(Function *F) {
  auto Linkage = F->getLinkage();
  F->deleteBody();
  F->setComdat(nullptr);
  if (GlobalValue::isLocalLinkage(Linkage)) F->setLinkage(Linkage);
}

void adcc_copy_function_attributes(Function *From, Function *To) {
  To->addFnAttrs(AttrBuilder(To->getContext(), From->getAttributes().getFnAttrs()));
  if (From->hasPersonalityFn()) To->setPersonalityFn(From->getPersonalityFn());
}

// Gives a function or call the attributes of another's result and parameters.
void adcc_copy_abi_attributes(Value *From, Value *To) {
  auto Read = [](Value *V) {
    return isa<Function>(V) ? cast<Function>(V)->getAttributes() : cast<CallBase>(V)->getAttributes();
  };
  AttributeList Source = Read(From);
  SmallVector<AttributeSet> Parameters;
  for (unsigned I = 0; I + 2 < Source.getNumAttrSets(); I++) Parameters.push_back(Source.getParamAttrs(I));
  auto List = AttributeList::get(To->getContext(), Read(To).getFnAttrs(), Source.getRetAttrs(), Parameters);
  isa<Function>(To) ? cast<Function>(To)->setAttributes(List) : cast<CallBase>(To)->setAttributes(List);
}

void adcc_infer_library_attributes(Function *F) {
  TargetLibraryInfoImpl Library(F->getParent()->getTargetTriple());
  inferNonMandatoryLibFuncAttrs(*F, TargetLibraryInfo(Library));
}

bool adcc_inline(CallBase *Call) {
  InlineFunctionInfo Info;
  return InlineFunction(*Call, Info, false, nullptr, false).isSuccess();
}

CallBase *adcc_promote_call(CallBase *Call, Function *Target) { return &promoteCallWithIfThenElse(*Call, Target); }

CallBase *adcc_call_to_invoke(CallInst *Call, BasicBlock *Pad) {
  BasicBlock *Block = Call->getParent();
  changeToInvokeAndSplitBasicBlock(Call, Pad);
  return cast<CallBase>(Block->getTerminator());
}

CallBase *adcc_invoke_to_call(InvokeInst *Invoke) { return changeToCall(Invoke); }
BasicBlock *adcc_split_before(Instruction *I) { return I->getParent()->splitBasicBlock(I); }
void adcc_set_incoming_block(PHINode *Phi, unsigned Index, BasicBlock *Block) { Phi->setIncomingBlock(Index, Block); }
void adcc_remove_incoming(PHINode *Phi, unsigned Index) { Phi->removeIncomingValue(Index, false); }
void adcc_move_before(Instruction *I, Instruction *Next) { I->moveBefore(Next->getIterator()); }
void adcc_demote_phi(PHINode *Phi) { DemotePHIToStack(Phi); }
void adcc_demote_value(Instruction *I) { DemoteRegToStack(*I); }
// The C API can only add flags.
void adcc_set_flags(Instruction *I, unsigned Flags) {
  I->copyFastMathFlags(FastMathFlags());
  LLVMSetFastMathFlags(wrap(I), Flags);
}
void adcc_drop_metadata(Instruction *I) { I->dropUnknownNonDebugMetadata(); }
void adcc_forget_used(Constant *Global, Module *M) {
  removeFromUsedLists(*M, [&](Constant *C) { return C == Global; });
}
void adcc_drop_dead_constant_users(Constant *C) { C->removeDeadConstantUsers(); }
Instruction *adcc_as_instruction(ConstantExpr *C) { return C->getAsInstruction(); }

// The runtime must fit into any module, whatever that was compiled for.
void adcc_make_portable(Module *Runtime, Module *Host) {
  while (!Runtime->named_metadata_empty()) Runtime->eraseNamedMetadata(&*Runtime->named_metadata_begin());
  Runtime->setDataLayout(Host->getDataLayout());
  Runtime->setTargetTriple(Host->getTargetTriple());
  for (Function &F : *Runtime)
    for (StringRef Name : {"target-cpu", "target-features", "tune-cpu"}) F.removeFnAttr(Name);
}

// Accesses with different classes, each below `ClassCount`, touch different memory.
void adcc_separate_accesses(Instruction **Accesses, const unsigned *Classes, size_t Count, unsigned ClassCount) {
  if (Count == 0) return;
  LLVMContext &Context = Accesses[0]->getContext();
  MDBuilder Builder(Context);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain("adcc");
  SmallVector<Metadata *> Scopes;
  for (unsigned I = 0; I < ClassCount; I++) Scopes.push_back(Builder.createAnonymousAliasScope(Domain));
  for (size_t I = 0; I < Count; I++) {
    SmallVector<Metadata *> Others(Scopes);
    Others.erase(Others.begin() + Classes[I]);
    auto Add = [&](unsigned Kind, ArrayRef<Metadata *> List) {
      Accesses[I]->setMetadata(Kind, MDNode::concatenate(Accesses[I]->getMetadata(Kind), MDNode::get(Context, List)));
    };
    Add(LLVMContext::MD_alias_scope, Scopes[Classes[I]]);
    Add(LLVMContext::MD_noalias, Others);
  }
}

void adcc_hint_loop(BasicBlock *Block, bool IsParallel) {
  LLVMContext &Context = Block->getContext();
  MDNode *Group = MDNode::getDistinct(Context, {});
  for (Instruction &I : *Block)
    if (IsParallel && I.mayReadOrWriteMemory()) I.setMetadata(LLVMContext::MD_access_group, Group);
  MDNode *Hint = IsParallel ? MDNode::get(Context, {MDString::get(Context, "llvm.loop.parallel_accesses"), Group})
                            : MDNode::get(Context, MDString::get(Context, "llvm.loop.disable_nonforced"));
  MDNode *Loop = MDNode::getDistinct(Context, {nullptr, Hint});
  Loop->replaceOperandWith(0, Loop);
  Block->getTerminator()->setMetadata(LLVMContext::MD_loop, Loop);
}

void adcc_settle_locations(Function *F) {
  auto Wanted = F->getParent()->debug_compile_units();
  if (Wanted.empty()) return void(stripDebugInfo(*F));
  auto Show = [&](DISubprogram *Scope) {
    if (Scope && Scope->getUnit() && Scope->getUnit()->getEmissionKind() == DICompileUnit::NoDebug)
      Scope->replaceUnit(*Wanted.begin());
  };
  Show(F->getSubprogram());
  for (BasicBlock &Block : *F)
    for (Instruction &I : Block)
      for (DILocation *At = I.getDebugLoc().get(); At; At = At->getInlinedAt()) Show(At->getScope()->getSubprogram());
}

// Code gathered from several functions needs one subprogram. Each location becomes inlined into a new one.
void adcc_adopt_locations(Function *F, const char *Name) {
  DILocation *First = nullptr;
  for (BasicBlock &Block : *F)
    for (Instruction &I : Block)
      if (!First) First = I.getDebugLoc().get();
  if (!First) return;
  LLVMContext &Context = F->getContext();
  DISubprogram *Model = First->getInlinedAtScope()->getSubprogram();
  DIBuilder Builder(*F->getParent(), true, Model->getUnit());
  DISubprogram *Own = Builder.createFunction(Model->getFile(), Name, "", Model->getFile(), Model->getLine(),
                                             Builder.createSubroutineType(Builder.getOrCreateTypeArray({})),
                                             Model->getLine(), DINode::FlagArtificial,
                                             DISubprogram::SPFlagDefinition | DISubprogram::SPFlagLocalToUnit);
  Builder.finalizeSubprogram(Own);
  F->setSubprogram(Own);
  DILocation *Root = DILocation::get(Context, Model->getLine(), 0, Own);
  DenseMap<const MDNode *, MDNode *> Cache;
  auto Adopt = [&](DILocation *At) {
    DebugLoc Chain = DebugLoc::appendInlinedAt(At, Root, Context, Cache);
    return DILocation::get(Context, At->getLine(), At->getColumn(), At->getScope(), Chain.get());
  };
  for (BasicBlock &Block : *F)
    for (Instruction &I : Block) {
      if (DILocation *At = I.getDebugLoc().get()) I.setDebugLoc(Adopt(At));
      else if (isa<CallBase>(I)) I.setDebugLoc(Root);
      I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
      updateLoopMetadataDebugLocations(I, [&](Metadata *Node) -> Metadata * {
        return isa_and_nonnull<DILocation>(Node) ? Adopt(cast<DILocation>(Node)) : Node;
      });
    }
}
}
