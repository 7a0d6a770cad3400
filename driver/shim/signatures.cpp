// Describes a module's functions as JSON: what their debug information declares, and what their code shows.
#include "llvm-c/Core.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace {
// A type may lead back to itself, so only `Depth` pointers are followed.
json::Value describe(const DIType *Type, unsigned Depth) {
  if (!Type) return nullptr;
  json::Object Facts{
      {"tag", dwarf::TagString(Type->getTag())}, {"name", Type->getName()}, {"bytes", Type->getSizeInBits() / 8}};
  if (auto *Basic = dyn_cast<DIBasicType>(Type))
    Facts["encoding"] = dwarf::AttributeEncodingString(Basic->getEncoding());
  if (auto *Derived = dyn_cast<DIDerivedType>(Type)) {
    bool Follows = is_contained({dwarf::DW_TAG_pointer_type, dwarf::DW_TAG_reference_type}, Type->getTag());
    if (!Follows || Depth) Facts["of"] = describe(Derived->getBaseType(), Depth - Follows);
    Facts["offset"] = Type->getOffsetInBits() / 8, Facts["is_bit_field"] = Derived->isBitField();
  }
  if (auto *Composite = dyn_cast<DICompositeType>(Type)) {
    json::Array Members, Counts, Arguments;
    for (const DINode *Part : Composite->getElements()) {
      if (auto *Member = dyn_cast<DIDerivedType>(Part); Member && !Member->isStaticMember())
        Members.push_back(describe(Member, Depth));
      if (auto *Range = dyn_cast<DISubrange>(Part)) {
        auto *Count = dyn_cast_if_present<ConstantInt *>(Range->getCount());
        Counts.push_back(Count ? json::Value(Count->getSExtValue()) : nullptr);
      }
    }
    for (const DITemplateParameter *Argument : Composite->getTemplateParams())
      Arguments.push_back(isa<DITemplateTypeParameter>(Argument) && Depth ? describe(Argument->getType(), 0) : nullptr);
    Facts["of"] = describe(Composite->getBaseType(), Depth), Facts["members"] = std::move(Members),
    Facts["counts"] = std::move(Counts);
    Facts["arguments"] = std::move(Arguments), Facts["has_descriptor"] = Composite->getRawDataLocation() != nullptr;
    Facts["is_allocatable"] = Composite->getRawAllocated() || Composite->getRawAssociated();
    Facts["is_plain"] = !Composite->isForwardDecl() && !Composite->isTypePassByReference() && !Composite->isVector();
  }
  return Facts;
}

std::string spell(const Type *T) {
  std::string Text;
  raw_string_ostream Stream(Text);
  return Stream << *T, Text;
}

// The types that are loaded or stored through a pointer, here and in the functions that it is passed to.
void find_accesses(const Value *Pointer, SmallPtrSetImpl<const Value *> &Seen, SmallSetVector<Type *, 2> &Types) {
  if (!Seen.insert(Pointer).second) return;
  for (const Use &U : Pointer->uses()) {
    const User *By = U.getUser();
    if (isa<GetElementPtrInst, PHINode, SelectInst>(By)) find_accesses(By, Seen, Types);
    if (getLoadStorePointerOperand(By) == Pointer) Types.insert(getLoadStoreType(By));
    if (auto *Call = dyn_cast<CallBase>(By);
        Call && Call->getCalledFunction() && U.getOperandNo() < Call->getCalledFunction()->arg_size())
      find_accesses(Call->getCalledFunction()->getArg(U.getOperandNo()), Seen, Types);
  }
}

json::Object declared(const Function &F) {
  const DISubprogram *Source = F.getSubprogram();
  json::Array Scopes, Types;
  json::Object Names, Texts;
  for (const DIScope *Scope = Source->getScope(); Scope && !isa<DIFile, DICompileUnit>(Scope);
       Scope = Scope->getScope())
    Scopes.push_back(isa<DINamespace, DIModule>(Scope) ? json::Value(Scope->getName()) : nullptr);
  for (const DIType *Type : Source->getType()->getTypeArray()) Types.push_back(describe(Type, 2));
  for (const Instruction &I : instructions(F))
    for (const DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
      if (const DILocalVariable *Variable = Record.getVariable();
          Variable->getScope() == Source && Variable->isParameter()) {
        std::string Index = std::to_string(Variable->getArg() - 1);
        Names[Index] = Variable->getName();
        // flang's type of the procedure does not show its characters.
        if (auto *Text = dyn_cast_if_present<DIStringType>(Variable->getType()))
          Texts[Index] = Text->getSizeInBits() / 8;
      }
  return json::Object{{"symbol", F.getName()},
                      {"name", Source->getName()},
                      {"scopes", std::move(Scopes)},
                      {"types", std::move(Types)},
                      {"names", std::move(Names)},
                      {"texts", std::move(Texts)},
                      {"is_variadic", F.isVarArg()},
                      {"language", dwarf::LanguageString(Source->getUnit()->getSourceLanguage().getName())}};
}

json::Value passed(const Argument &A) {
  SmallPtrSet<const Value *, 16> Seen;
  SmallSetVector<Type *, 2> Types;
  find_accesses(&A, Seen, Types);
  return json::Object{{"type", spell(A.getType())},
                      {"accesses", json::Array(map_range(Types, spell))},
                      {"is_used", !A.use_empty()},
                      {"only_reads", A.getType()->isPointerTy() && A.onlyReadsMemory()},
                      {"is_whole", A.hasAttribute(Attribute::NoUndef) && !A.hasByValAttr()}};
}

void infer_effects(Module &M) {
  for (Function &F : M) F.removeFnAttr(Attribute::OptimizeNone);
  PassBuilder Builder;
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Cycles;
  ModuleAnalysisManager Modules;
  Builder.registerModuleAnalyses(Modules), Builder.registerCGSCCAnalyses(Cycles),
      Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops), Builder.crossRegisterProxies(Loops, Functions, Cycles, Modules);
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, "inferattrs,function(sroa),cgscc(function-attrs)"));
  Passes.run(M, Modules);
}
} // namespace

// The module is of no use afterwards. The text is for LLVMDisposeMessage.
extern "C" char *adcc_driver_describe_functions(Module *M) {
  std::vector<std::pair<Function *, json::Object>> Defined;
  json::Array Functions, Called;
  for (Function &F : *M) {
    if (F.isDeclaration()) Called.push_back(F.getName());
    else if (!F.isDiscardableIfUnused() && F.getSubprogram()) Defined.emplace_back(&F, declared(F));
    // All the definitions of an inline function do the same.
    if (F.hasLinkOnceODRLinkage() || F.hasWeakODRLinkage())
      F.setComdat(nullptr), F.setLinkage(GlobalValue::ExternalLinkage);
  }
  infer_effects(*M);
  for (auto &[F, Facts] : Defined) {
    Facts["result"] = spell(F->getReturnType()), Facts["passed"] = json::Array(map_range(F->args(), passed));
    Functions.push_back(std::move(Facts));
  }
  return LLVMCreateMessage(
      formatv("{0}\n", json::Value(json::Object{{"functions", std::move(Functions)}, {"called", std::move(Called)}}))
          .str()
          .c_str());
}
