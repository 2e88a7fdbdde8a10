#include "base/work_context.h"

#include <array>
#include <atomic>
#include <new>
#include <utility>

#include "base/errors.h"
#include "base/memory_budget.h"

namespace quern {
namespace {

constexpr int64_t kStepsPerYield = 1024;
// Each thread adds up small blocks and records them together, so that it seldom takes a lock.
constexpr int64_t kHeapBatchBytes = 256 << 10;

struct HeapRefusal : std::bad_alloc, StatusCarrier {
  explicit HeapRefusal(absl::Status refusal) : StatusCarrier{std::move(refusal)} {}
};

struct ThreadState {
  WorkContext context;
  MemoryBudget::Usage* heap = nullptr;  // Null unless the heap is charged.
  int64_t unrecorded_bytes = 0;
  bool is_over_budget = false;
};

constinit thread_local ThreadState state;
// By number, since a block has room for no more than that.
constinit std::array<std::atomic<MemoryBudget::Account*>, kMaxHeapAccounts> heap_accounts{};

void RecordHeap() {
  if (state.unrecorded_bytes == 0) return;
  state.is_over_budget =
      !HostMemory().Record(*state.heap, std::exchange(state.unrecorded_bytes, 0));
  if (state.is_over_budget) internal::steps_until_yield = 0;
}

void Enter(WorkContext context) {
  RecordHeap();
  state.context = context;
  state.heap = nullptr;
  state.is_over_budget = false;
  if (context.memory == nullptr || context.yielder == nullptr) return;
  MemoryBudget::Account* account = context.memory->host().account;
  if (account->number >= kMaxHeapAccounts) return;
  if (heap_accounts[account->number] == nullptr) heap_accounts[account->number] = account;
  state.heap = &context.memory->host();
}

void ThrowIfError(absl::Status status) {
  if (!status.ok()) throw Interruption(std::move(status));
}

}  // namespace

constinit thread_local int64_t internal::steps_until_yield = kStepsPerYield;

WorkContext CurrentWork() { return state.context; }

WorkScope::WorkScope(WorkContext context) : outer_(state.context) { Enter(context); }

WorkScope::~WorkScope() { Enter(outer_); }

std::chrono::steady_clock::time_point WorkTime() {
  const auto now = std::chrono::steady_clock::now();
  return state.context.yielder == nullptr ? now : now - state.context.yielder->paused();
}

void Yield() {
  internal::steps_until_yield = kStepsPerYield;
  if (state.context.yielder == nullptr) return;
  if (std::exchange(state.is_over_budget, false)) {
    throw Interruption(HostMemory().RefuseGrowth(*state.heap, kHeapBatchBytes));
  }
  ThrowIfError(state.context.yielder->Yield());
}

void YieldWhileWaiting() {
  if (state.context.yielder != nullptr) ThrowIfError(state.context.yielder->YieldWhileWaiting());
}

size_t ChargeHeap(size_t bytes) {
  if (state.heap == nullptr) return 0;
  if (bytes < kHeapBatchBytes) {
    state.unrecorded_bytes += static_cast<int64_t>(bytes);
    if (state.unrecorded_bytes >= kHeapBatchBytes) RecordHeap();
  } else if (const auto charged = HostMemory().Allocate(bytes); !charged.ok()) {
    throw HeapRefusal(charged.status());
  }
  return state.heap->account->number;
}

void CreditHeap(size_t account, size_t bytes) noexcept {
  MemoryBudget::Account* const charged = heap_accounts[account];
  if (charged == nullptr) return;
  if (state.heap == nullptr || state.heap->account != charged) {
    return MemoryBudget::RecordFreed(*charged, static_cast<int64_t>(bytes));
  }
  state.unrecorded_bytes -= static_cast<int64_t>(bytes);
  if (state.unrecorded_bytes <= -kHeapBatchBytes) RecordHeap();
}

}  // namespace quern
