#pragma once

#include <cstdlib>

namespace quern {

// Makes the thread that waits for a message read the socket itself. By default gRPC reads on a pool
// of its own and then wakes that thread, which doubles or trebles a round trip. Call this first in
// main; it affects the whole process, unless the user has set GRPC_EXPERIMENTS.
inline void PollOnCallingThreads() {
  setenv("GRPC_EXPERIMENTS",
         "-event_engine_client,-event_engine_listener,-event_engine_for_all_other_endpoints",
         /*overwrite=*/0);
}

}  // namespace quern
