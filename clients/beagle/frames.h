// How the library talks to `quern relay`, the process that holds the connection to the daemon.
//
// The relay's standard input is a socket, on which it first sends the daemon's devices. The library
// then passes it a new socket for each session. There the library sends serialised
// RunSessionRequests, and the relay answers each as replies.h describes.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace quern::beagle {

// A request or a reply, or if `code` is not 0 the text of an error.
struct Frame {
  int code = 0;  // gRPC's status code.
  std::string bytes;
};

// One end of a local stream socket. Its methods fail if the other end has gone.
class Socket {
 public:
  explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept { std::swap(descriptor_, other.descriptor_); }
  Socket& operator=(Socket&& other) noexcept;
  ~Socket();

  static std::pair<Socket, Socket> MakePair();

  int descriptor() const { return descriptor_; }

  bool Send(int code, std::string_view bytes) const;
  std::optional<Frame> Receive() const;
  // Makes Receive spin before it sleeps, if that suits the session's device.
  void SetSpinningFor(std::string_view device);

  bool SendSocket(const Socket& socket) const;
  std::optional<Socket> ReceiveSocket() const;

 private:
  int descriptor_ = -1;
  bool spins_ = false;
};

}  // namespace quern::beagle
