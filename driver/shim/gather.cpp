// Joins modules, or parts of lazily read ones, in ways that the C API cannot. `llvm/gather.rs` is the only caller.

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/IRMover.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

// Text goes back as a copy that `LLVMDisposeMessage` frees.
static char *message(Error Failure) { return Failure ? strdup(toString(std::move(Failure)).c_str()) : nullptr; }

extern "C" {

char *adcc_driver_producer(const char *Bytes, size_t Length) {
  Expected<std::string> Producer = getBitcodeProducerString(MemoryBufferRef(StringRef(Bytes, Length), ""));
  return strdup(expectedToOptional(std::move(Producer)).value_or("").c_str());
}

char *adcc_driver_materialise(GlobalValue *Global) { return message(Global->materialize()); }

// Takes the modules. One linker for all, since each new one walks through what has been joined so far.
char *adcc_driver_join(Module *Into, Module **Modules, size_t Count) {
  LLVMContext &Context = Into->getContext();
  std::string Failure;
  auto Outer = Context.getDiagnosticHandler();
  auto Keep = [](const DiagnosticInfo *Info, void *Text) {
    raw_string_ostream Stream(*static_cast<std::string *>(Text));
    DiagnosticPrinterRawOStream Printer(Stream);
    if (Info->getSeverity() == DS_Error) Info->print(Printer);
  };
  Context.setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
  Context.setDiagnosticHandlerCallBack(Keep, &Failure);
  Linker Joiner(*Into);
  for (Module *Each : ArrayRef(Modules, Count)) {
    std::string Name = Each->getSourceFileName();
    std::unique_ptr<Module> Owned(Each);
    if (Failure.empty() && Joiner.linkInModule(std::move(Owned))) Failure = "cannot read in " + Name + ": " + Failure;
  }
  Context.setDiagnosticHandler(std::move(Outer));
  return Failure.empty() ? nullptr : strdup(Failure.c_str());
}

IRMover *adcc_driver_mover_new(Module *Into) { return new IRMover(*Into); }
void adcc_driver_mover_free(IRMover *Mover) { delete Mover; }

// Takes the module. The local symbols that these refer to come along.
char *adcc_driver_move(IRMover *Mover, Module *From, GlobalValue **Globals, size_t Count) {
  return message(Mover->move(std::unique_ptr<Module>(From), ArrayRef(Globals, Count), nullptr, false));
}
}
