// Calls generated code from XLA, and keeps the tapes between a forward pass and its backward pass.
//
// XLA cannot tell when a tape is no longer needed. So a tape is only a short cut: the backward pass also gets the
// inputs, and records again if its tape has gone.
#include "xla/ffi/api/ffi.h"

#include <ad.h>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace ffi = xla::ffi;

extern "C" const char *adcc_python_try(void (*body)(void *), void *data);

namespace {
using Ticket = uint64_t;
using Memory = std::vector<char>;

struct Tape {
  ad_pullback *record = nullptr;
  std::vector<Memory> shadows;
  std::mutex in_use;
  int64_t age = 0;
  ~Tape() { ad_release(record); }
};

class Tapes {
  // A tape that nothing has claimed outlives this many more runs that record.
  static constexpr int64_t RUNS_KEPT = 8;
  std::mutex lock;
  std::map<Ticket, std::shared_ptr<Tape>> waiting, pinned;
  std::pair<Ticket, std::shared_ptr<Tape>> latest; // the rows of a Jacobian pull back one tape many times
  Ticket last_ticket = 0;
  int64_t last_run = 0, runs = 0;

public:
  void make_room(int64_t run) {
    std::lock_guard held(lock);
    runs += run != last_run, last_run = run, latest = {};
    while (!waiting.empty() && waiting.begin()->second->age < runs - RUNS_KEPT) waiting.erase(waiting.begin());
  }
  Ticket add(std::shared_ptr<Tape> tape) {
    std::lock_guard held(lock);
    tape->age = runs, waiting[++last_ticket] = std::move(tape);
    return last_ticket;
  }
  std::shared_ptr<Tape> claim(Ticket ticket) {
    std::lock_guard held(lock);
    if (auto found = pinned.find(ticket); found != pinned.end()) return found->second;
    if (auto found = waiting.extract(ticket)) latest = {ticket, std::move(found.mapped())};
    return latest.first == ticket ? latest.second : nullptr;
  }
  void set_latest(Ticket ticket, std::shared_ptr<Tape> tape) {
    std::lock_guard{lock}, latest = {ticket, std::move(tape)};
  }
  void pin(Ticket ticket) { std::lock_guard{lock}, (void)pinned.insert(waiting.extract(ticket)); }
  void drop(Ticket ticket) { std::lock_guard{lock}, waiting.erase(ticket), pinned.erase(ticket); }
  size_t count() { return std::lock_guard{lock}, waiting.size() + pinned.size() + !!latest.second; }
} &tapes = *new Tapes;

// The buffers of one call, in order.
struct Buffers {
  ffi::RemainingArgs arguments;
  ffi::RemainingRets results;
  size_t next_argument = 0, next_result = 0;

  void *argument() { return arguments.get<ffi::AnyBuffer>(next_argument++)->untyped_data(); }
  void *result() { return results.get<ffi::AnyBuffer>(next_result++).value()->untyped_data(); }
  Ticket ticket() {
    Ticket ticket;
    return std::memcpy(&ticket, argument(), sizeof ticket), ticket;
  }
};

ffi::Error attempt(void (*body)(void *), void *data) {
  const char *message = adcc_python_try(body, data);
  return message ? ffi::Error::InvalidArgument(message) : ffi::Error::Success();
}

// `for_jax.py` lists the roles of slots.
ffi::Error run(int64_t entry, std::string_view roles, ffi::Span<const int64_t> bytes, Buffers &buffers, Tape *tape) {
  std::vector<Memory> scratch;
  std::vector<void *> slots;
  for (size_t index = 0; index < roles.size(); index++) {
    char role = roles[index];
    void *given = std::strchr("iwu", role) ? buffers.argument() : nullptr, *slot = given;
    if (role == 'u' || role == 'o') slot = buffers.result();
    // An empty array is not an absent one, so it has an address.
    if (std::strchr("wzs", role)) slot = (role == 's' ? tape->shadows : scratch).emplace_back(bytes[index] + 1).data();
    if (role == 'o') std::memset(slot, 0, bytes[index]);
    if (role == 'w' || role == 'u') std::memcpy(slot, given, bytes[index]);
    slots.push_back(slot);
  }
  slots.push_back(tape ? &tape->record : nullptr);
  return attempt(reinterpret_cast<void (*)(void *)>(entry), slots.data());
}

#define DESCRIBED                                                                                  \
  ffi::RemainingArgs arguments, ffi::RemainingRets results, int64_t entry, std::string_view roles, \
      ffi::Span<const int64_t> bytes

ffi::Error call(DESCRIBED) {
  Buffers buffers{arguments, results};
  return run(entry, roles, bytes, buffers, nullptr);
}

// Forward mode has no use for the tape.
ffi::Error push_forward(DESCRIBED) {
  Buffers buffers{arguments, results};
  tapes.drop(buffers.ticket());
  return run(entry, roles, bytes, buffers, nullptr);
}

ffi::Error record(DESCRIBED, ffi::RunId id) {
  Buffers buffers{arguments, results};
  tapes.make_room(id.run_id);
  auto tape = std::make_shared<Tape>();
  ffi::Error outcome = run(entry, roles, bytes, buffers, tape.get());
  Ticket ticket = outcome.success() ? tapes.add(std::move(tape)) : 0;
  return std::memcpy(buffers.result(), &ticket, sizeof ticket), outcome;
}

// Each shadow takes a (s)eed, gives a (g)radient, or does (b)oth.
ffi::Error pull_back(DESCRIBED, std::string_view uses) {
  Buffers buffers{arguments, results};
  Ticket ticket = buffers.ticket();
  std::shared_ptr<Tape> tape = tapes.claim(ticket);
  if (!tape) {
    tape = std::make_shared<Tape>();
    if (ffi::Error outcome = run(entry, roles, bytes, buffers, tape.get()); outcome.failure()) return outcome;
    tapes.set_latest(ticket, tape);
  }
  buffers.next_argument = arguments.size() - (uses.size() - std::count(uses.begin(), uses.end(), 'g'));
  std::lock_guard held(tape->in_use);
  for (size_t index = 0; Memory &shadow : tape->shadows)
    uses[index++] == 'g' ? std::memset(shadow.data(), 0, shadow.size())
                         : std::memcpy(shadow.data(), buffers.argument(), shadow.size() - 1);
  ffi::Error outcome = attempt([](void *record) { ad_pull_back(static_cast<ad_pullback *>(record), 0); }, tape->record);
  for (size_t index = 0; Memory &shadow : tape->shadows)
    if (uses[index++] != 's') std::memcpy(buffers.result(), shadow.data(), shadow.size() - 1);
  return outcome;
}

auto described() {
  return ffi::Ffi::Bind()
      .RemainingArgs()
      .RemainingRets()
      .Attr<int64_t>("entry")
      .Attr<std::string_view>("roles")
      .Attr<ffi::Span<const int64_t>>("bytes");
}
} // namespace

XLA_FFI_DEFINE_HANDLER_SYMBOL(adcc_call, call, described());
XLA_FFI_DEFINE_HANDLER_SYMBOL(adcc_push_forward, push_forward, described());
XLA_FFI_DEFINE_HANDLER_SYMBOL(adcc_record, record, described().Ctx<ffi::RunId>());
XLA_FFI_DEFINE_HANDLER_SYMBOL(adcc_pull_back, pull_back, described().Attr<std::string_view>("uses"));

extern "C" {
void adcc_pin(Ticket ticket) { tapes.pin(ticket); }
void adcc_drop(Ticket ticket) { tapes.drop(ticket); }
size_t adcc_count_tapes() { return tapes.count(); }
}
