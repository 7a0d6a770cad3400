// Joins parts of lazily read modules, which the C API cannot. `llvm/gather.rs` is the only caller.

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/IRMover.h"

using namespace llvm;

// Text goes back as a copy that `LLVMDisposeMessage` frees.
static char *message(Error Failure) { return Failure ? strdup(toString(std::move(Failure)).c_str()) : nullptr; }

extern "C" {

char *adcc_driver_producer(const char *Bytes, size_t Length) {
  Expected<std::string> Producer = getBitcodeProducerString(MemoryBufferRef(StringRef(Bytes, Length), ""));
  return strdup(expectedToOptional(std::move(Producer)).value_or("").c_str());
}

char *adcc_driver_materialise(GlobalValue *Global) { return message(Global->materialize()); }

IRMover *adcc_driver_mover_new(Module *Into) { return new IRMover(*Into); }
void adcc_driver_mover_free(IRMover *Mover) { delete Mover; }

// Takes the module. The local symbols that these refer to come along.
char *adcc_driver_move(IRMover *Mover, Module *From, GlobalValue **Globals, size_t Count) {
  return message(Mover->move(std::unique_ptr<Module>(From), ArrayRef(Globals, Count), nullptr, false));
}
}
