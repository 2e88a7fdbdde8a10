// Linked into the daemon under ThreadSanitizer. Abseil comes prebuilt, so the sanitizer cannot see
// that its locks order anything. The linker's --wrap sends the daemon's calls through these, which
// tell it.

#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"

#define QUOTE_EXPANDED(text) #text
#define QUOTE(text) QUOTE_EXPANDED(text)
#define IN_ABSL "4absl12" QUOTE(ABSL_OPTION_INLINE_NAMESPACE_NAME)

// Declares Real##name, which is Abseil's function, and starts to define the one that replaces it.
#define WRAP(result, name, symbol, ...)                     \
  result Real##name(__VA_ARGS__) __asm__("__real_" symbol); \
  result Wrap##name(__VA_ARGS__) __asm__("__wrap_" symbol); \
  result Wrap##name(__VA_ARGS__)

using absl::Mutex;
using absl::synchronization_internal::KernelTimeout;

WRAP(void, Lock, "_ZN" IN_ABSL "5Mutex4lockEv", Mutex* mutex) {
  RealLock(mutex);
  __tsan_acquire(mutex);
}

WRAP(void, Unlock, "_ZN" IN_ABSL "5Mutex6unlockEv", Mutex* mutex) {
  __tsan_release(mutex);
  RealUnlock(mutex);
}

WRAP(void, LockShared, "_ZN" IN_ABSL "5Mutex11lock_sharedEv", Mutex* mutex) {
  RealLockShared(mutex);
  __tsan_acquire(mutex);
}

WRAP(void, UnlockShared, "_ZN" IN_ABSL "5Mutex13unlock_sharedEv", Mutex* mutex) {
  __tsan_release(mutex);
  RealUnlockShared(mutex);
}

WRAP(bool, Await,
     "_ZN" IN_ABSL
     "5Mutex11AwaitCommonERKNS0_9ConditionENS0_24synchronization_internal13KernelTimeoutE",
     Mutex* mutex, const absl::Condition& condition, KernelTimeout timeout) {
  // Any thread may test the condition, on its way out of the lock.
  const auto test = [&] {
    __tsan_acquire(mutex);
    const bool holds = condition.Eval();
    __tsan_release(mutex);
    return holds;
  };
  const absl::Condition annotated(&test);
  __tsan_release(mutex);
  const bool holds = RealAwait(mutex, annotated, timeout);
  __tsan_acquire(mutex);
  return holds;
}

WRAP(bool, Wait,
     "_ZN" IN_ABSL
     "7CondVar10WaitCommonEPNS0_5MutexENS0_24synchronization_internal13KernelTimeoutE",
     absl::CondVar* variable, Mutex* mutex, KernelTimeout timeout) {
  __tsan_release(mutex);
  const bool timed_out = RealWait(variable, mutex, timeout);
  __tsan_acquire(mutex);
  return timed_out;
}
