// Copies some definitions of a module to a new one. `llvm/parts.rs` is the only caller.

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace {
// Declares each global when it is first mentioned, so that the cost is that of the part and not of the whole.
struct Declarer final : ValueMaterializer {
  Module &Part;
  Declarer(Module &Part) : Part(Part) {}

  Value *materialize(Value *V) override {
    auto *Global = dyn_cast<GlobalValue>(V);
    if (!Global) return nullptr;
    auto Linkage = Global->hasExternalWeakLinkage() ? GlobalValue::ExternalWeakLinkage : GlobalValue::ExternalLinkage;
    if (auto *F = dyn_cast<Function>(Global)) {
      Function *Declaration = Function::Create(F->getFunctionType(), Linkage, F->getAddressSpace(), F->getName(), &Part);
      Declaration->setCallingConv(F->getCallingConv());
      Declaration->setAttributes(F->getAttributes());
      Declaration->setVisibility(F->getVisibility());
      Declaration->setDSOLocal(F->isDSOLocal());
      return Declaration;
    }
    auto *Variable = cast<GlobalVariable>(Global);
    auto *Declaration = new GlobalVariable(Part, Variable->getValueType(), Variable->isConstant(), Linkage, nullptr,
                                           Variable->getName(), nullptr, Variable->getThreadLocalMode(),
                                           Variable->getAddressSpace());
    Declaration->copyAttributesFrom(Variable);
    return Declaration;
  }
};

void forgetName(MDNode *Node, unsigned Index) {
  if (Node->isDistinct() && Node->getNumOperands() > Index)
    Node->replaceOperandWith(Index, MDString::get(Node->getContext(), ""));
}
} // namespace

extern "C" {

Module *adcc_driver_extract(Module *Whole, GlobalObject **Definitions, size_t Count) {
  auto *Part = new Module("derivatives", Whole->getContext());
  Part->setDataLayout(Whole->getDataLayout());
  Part->setTargetTriple(Whole->getTargetTriple());
  ValueToValueMapTy Map;
  Declarer Declare(*Part);
  for (GlobalObject *Definition : ArrayRef(Definitions, Count)) {
    auto *Copy = cast<GlobalObject>(MapValue(Definition, Map, RF_None, nullptr, &Declare));
    if (auto *F = dyn_cast<Function>(Definition)) {
      for (auto [Old, New] : zip(F->args(), cast<Function>(Copy)->args())) Map[&Old] = &New;
      SmallVector<ReturnInst *> Returns;
      CloneFunctionInto(cast<Function>(Copy), F, Map, CloneFunctionChangeType::DifferentModule, Returns, "", nullptr,
                        nullptr, &Declare);
    } else {
      Constant *Contents = cast<GlobalVariable>(Definition)->getInitializer();
      cast<GlobalVariable>(Copy)->setInitializer(MapValue(Contents, Map, RF_None, nullptr, &Declare));
    }
    Copy->setLinkage(Definition->getLinkage());
  }
  for (GlobalVariable &Variable : Part->globals())
    if (Variable.hasPrivateLinkage()) Variable.setName("");
  if (NamedMDNode *Units = Part->getNamedMetadata("llvm.dbg.cu"); Units && !Units->getNumOperands())
    Part->eraseNamedMetadata(Units);
  if (NamedMDNode *Flags = Whole->getModuleFlagsMetadata())
    for (MDNode *Flag : Flags->operands())
      Part->getOrInsertModuleFlagsMetadata()->addOperand(MapMetadata(Flag, Map, RF_None, nullptr, &Declare));
  return Part;
}

// LLVM numbers the names of types and of alias scopes through the whole module, and no object holds them.
void adcc_driver_forget_numbering(Module *M) {
  if (M->debug_compile_units().empty()) StripDebugInfo(*M);
  for (StructType *Type : M->getIdentifiedStructTypes()) Type->setName("");
  DenseSet<MDNode *> Lists;
  for (Function &F : *M)
    for (Instruction &I : instructions(F)) {
      auto *Declaration = dyn_cast<NoAliasScopeDeclInst>(&I);
      for (MDNode *List : {I.getMetadata(LLVMContext::MD_alias_scope), I.getMetadata(LLVMContext::MD_noalias),
                           Declaration ? Declaration->getScopeList() : nullptr})
        if (List && Lists.insert(List).second)
          for (const MDOperand &Operand : List->operands()) {
            auto *Scope = cast<MDNode>(Operand);
            forgetName(Scope, 2), forgetName(cast<MDNode>(Scope->getOperand(1)), 1);
          }
    }
}

size_t adcc_driver_instruction_count(Function *F) { return F->getInstructionCount(); }
}
