#pragma once

#include <sys/types.h>

#include <string>

#include "clients/beagle/frames.h"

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

  // Once, and first: a serialised ListDevicesResponse.
  std::string ReceiveDevices() const { return ReceiveMessage(control_); }

  Socket OpenSession() const;

  static std::string ReceiveMessage(const Socket& socket);

 private:
  Socket control_;
  pid_t process_ = 0;
};

}  // namespace quern::beagle
