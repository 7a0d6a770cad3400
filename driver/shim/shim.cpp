// What the driver needs of LLVM and the C API lacks. The module `llvm` is its only caller, and Rust decides.

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/StructuralHash.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/GlobalStatus.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

// Each returns false once it has printed an error.
extern "C" bool adcc_driver_before_optimisation(Module *);
extern "C" bool adcc_driver_after_optimisation(Module *);

namespace {

struct AdccPass : PassInfoMixin<AdccPass> {
  bool (*Step)(Module *);

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!Step(&M)) {
      // Removes the partial output, and returns to clang's driver as an ordinary failure.
      if (CrashRecoveryContext *Recovery = CrashRecoveryContext::GetCurrent())
        Recovery->DumpStackAndCleanupOnFailure = false;
      sys::RunInterruptHandlers();
      sys::Process::Exit(1);
    }
    return PreservedAnalyses::none();
  }

  static bool isRequired() { return true; }
};

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback([](ModulePassManager &Passes, OptimizationLevel) {
    Passes.addPass(AdccPass{{}, adcc_driver_before_optimisation});
  });
  Builder.registerOptimizerLastEPCallback([](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
    Passes.addPass(AdccPass{{}, adcc_driver_after_optimisation});
  });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  // The runtime has a line of assembly, which flang alone could not read.
  LLVMInitializeX86AsmParser();
  LLVMInitializeAArch64AsmParser();
  return {LLVM_PLUGIN_API_VERSION, "adcc", "", registerPasses};
}

extern "C" {

// Returns null for bad bitcode. The bytes must outlive the module.
Module *adcc_driver_read_bitcode(LLVMContext *Context, const char *Bytes, size_t Length, bool WithBodies) {
  MemoryBufferRef Buffer(StringRef(Bytes, Length), "");
  auto Read = WithBodies ? parseBitcodeFile(Buffer, *Context)
                         : getLazyBitcodeModule(Buffer, *Context, /*ShouldLazyLoadMetadata=*/true);
  if (Read)
    return Read->release();
  consumeError(Read.takeError());
  return nullptr;
}

uint64_t adcc_driver_structural_hash(Module *M) { return StructuralHash(*M, /*DetailedHash=*/true); }

bool adcc_driver_has_address_taken(Function *F) { return F->hasAddressTaken(); }

bool adcc_driver_is_only_read(GlobalVariable *Variable) {
  GlobalStatus Status;
  return !GlobalStatus::analyzeGlobal(Variable, Status) && Status.StoredType == GlobalStatus::NotStored &&
         !Status.IsCompared;
}

bool adcc_driver_has_attribute(GlobalValue *Global, const char *Name, size_t Length) {
  if (auto *F = dyn_cast<Function>(Global))
    return F->hasFnAttribute(StringRef(Name, Length));
  auto *Variable = dyn_cast<GlobalVariable>(Global);
  return Variable && Variable->hasAttribute(StringRef(Name, Length));
}

void adcc_driver_add_attribute(GlobalVariable *Variable, const char *Name, size_t Length) {
  Variable->addAttribute(StringRef(Name, Length));
}

void adcc_driver_import(GlobalValue *Global) { Global->setVisibility(GlobalValue::DefaultVisibility), Global->setDSOLocal(false); }

void adcc_driver_retain(GlobalValue *Global) { appendToUsed(*Global->getParent(), Global); }

void adcc_driver_add_excluded_section(Module *M, const char *Symbol, const char *Section, const char *Bytes,
                                      size_t Length) {
  Constant *Contents = ConstantDataArray::getString(M->getContext(), StringRef(Bytes, Length), /*AddNull=*/false);
  auto *Variable = new GlobalVariable(*M, Contents->getType(), true, GlobalValue::PrivateLinkage, Contents, Symbol);
  Variable->setSection(Section);
  Variable->setAlignment(Align(1));
  Variable->setMetadata(LLVMContext::MD_exclude, MDNode::get(M->getContext(), {}));
  // A sanitizer would pad the contents and refer to them.
  GlobalValue::SanitizerMetadata Unchecked;
  Unchecked.NoAddress = Unchecked.NoHWAddress = true;
  Variable->setSanitizerMetadata(Unchecked);
  appendToCompilerUsed(*M, Variable);
}

GlobalValue *adcc_driver_add_weak_alias(GlobalValue *Global, const char *Name) {
  auto *Alias = GlobalAlias::create(GlobalValue::WeakAnyLinkage, Name, Global);
  Alias->setThreadLocalMode(Global->getThreadLocalMode());
  return Alias;
}

void adcc_driver_erase(GlobalValue *Global) {
  Global->removeDeadConstantUsers();
  Global->eraseFromParent();
}

void adcc_driver_drop_definition(GlobalValue *Global) {
  if (auto *F = dyn_cast<Function>(Global)) {
    F->deleteBody();
    F->setComdat(nullptr);
    return;
  }
  if (auto *Variable = dyn_cast<GlobalVariable>(Global)) {
    Variable->setInitializer(nullptr);
    Variable->setLinkage(GlobalValue::ExternalLinkage);
    Variable->setComdat(nullptr);
    return;
  }
  Module &M = *Global->getParent();
  GlobalValue *Declaration;
  if (auto *Type = dyn_cast<FunctionType>(Global->getValueType()))
    Declaration = Function::Create(Type, GlobalValue::ExternalLinkage, "", M);
  else
    Declaration = new GlobalVariable(M, Global->getValueType(), false, GlobalValue::ExternalLinkage, nullptr, "",
                                     nullptr, Global->getThreadLocalMode());
  Declaration->takeName(Global);
  Global->replaceAllUsesWith(Declaration);
  Global->eraseFromParent();
}

void adcc_driver_strip_for_import(Module *M) {
  M->setModuleInlineAsm("");
  for (Function &F : *M)
    if (F.getName().starts_with("llvm.instrprof."))
      while (!F.use_empty())
        cast<Instruction>(F.user_back())->eraseFromParent();
  for (GlobalVariable &Variable : M->globals())
    Variable.eraseMetadata(LLVMContext::MD_dbg);
  for (DICompileUnit *Unit : M->debug_compile_units()) {
    Unit->replaceEnumTypes(nullptr);
    Unit->replaceGlobalVariables(nullptr);
    Unit->replaceImportedEntities(nullptr);
    Unit->replaceMacros(nullptr);
    Unit->replaceRetainedTypes(nullptr);
  }
}

void adcc_driver_list_structs(Module *M, void *Receiver, void (*Receive)(void *, StructType *)) {
  for (StructType *Type : M->getIdentifiedStructTypes())
    Receive(Receiver, Type);
}

void adcc_driver_name_struct(StructType *Type, const char *Name) { Type->setName(Name); }

void adcc_driver_erase_module_flags(Module *M) {
  if (NamedMDNode *Flags = M->getModuleFlagsMetadata())
    M->eraseNamedMetadata(Flags);
}

} // extern "C"
