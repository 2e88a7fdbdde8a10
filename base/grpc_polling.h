#pragma once

#include <cstdlib>

namespace quern {

inline constexpr const char* kPollingVariable = "GRPC_EXPERIMENTS";
inline constexpr const char* kPollingSetting =
    "-event_engine_client,-event_engine_listener,-event_engine_for_all_other_endpoints";

// Makes the thread that waits for a message read the socket itself. By default gRPC reads on a pool
// of its own and then wakes that thread, which doubles or trebles a round trip. Call this first in
// main; it affects the whole process, unless the user has set GRPC_EXPERIMENTS.
inline void PollOnCallingThreads() { setenv(kPollingVariable, kPollingSetting, /*overwrite=*/0); }

}  // namespace quern
