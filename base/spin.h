// Busy-waiting for a message that is expected within a few milliseconds.

#pragma once

#include <chrono>
#include <string_view>
#include <thread>

namespace quern {

// Waking a processor that has gone idle can take longer than a GPU's work. So a thread that expects
// a message soon keeps asking for it, for a while, unless the device needs the processors itself.
inline bool IsWorthSpinningFor(std::string_view device) {
  return !device.empty() && device != "cpu";
}

// Polls for up to 2 ms, and returns whether the condition came true. If not, the caller goes on to
// a wait that sleeps.
template <typename Condition>
bool SpinUntil(Condition has_come_true) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
  for (; std::chrono::steady_clock::now() < end; std::this_thread::yield()) {
    if (has_come_true()) return true;
  }
  return false;
}

}  // namespace quern
