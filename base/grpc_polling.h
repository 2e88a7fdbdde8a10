// The one place that names the gRPC experiments which Quern switches off for lower latency.
//
// Nothing depends on them: gRPC is removing these switches, and passes over names that it does not
// know. Clients use them only if their program asks.

#pragma once

#include <cstdlib>

namespace quern {

inline constexpr const char* kPollingVariable = "GRPC_EXPERIMENTS";
// `./run generate` copies the marked line to the Python client, whose gRPC knows only that name.
inline constexpr const char* kPollingSetting =
    "-event_engine_client"  // Also for Python.
    ",-event_engine_listener,-event_engine_for_all_other_endpoints";

// Makes the thread that waits for a message read the socket itself. By default gRPC reads on a pool
// of its own and then wakes that thread, which doubles or trebles a round trip. Call this first in
// main; it affects the whole process, unless the user has set GRPC_EXPERIMENTS.
inline void PollOnCallingThreads() { setenv(kPollingVariable, kPollingSetting, /*overwrite=*/0); }

}  // namespace quern
