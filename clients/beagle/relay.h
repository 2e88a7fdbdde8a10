// Starts the `quern relay` process, and receives what it sends.

#pragma once

#include <sys/types.h>

#include <vector>

#include "clients/beagle/frames.h"
#include "clients/beagle/replies.h"

namespace quern::beagle {

// The `quern relay` process. gRPC, protobuf, OpenSSL and their threads live there and not in the
// host program, which may have other versions of them. It ends when this object or the program
// does. Its options come from the environment. Methods throw Failure.
class Relay {
 public:
  Relay();
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  // Call this once, before OpenSession.
  std::vector<DeviceSummary> ReceiveDevices() const;

  Socket OpenSession() const;

  // Waits for the reply to a request that was sent on a session's socket.
  static SessionReply ReceiveReply(const Socket& session);

 private:
  Socket control_;
  pid_t process_ = 0;
};

}  // namespace quern::beagle
