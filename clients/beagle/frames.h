#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

// How the library talks to `quern relay`, which holds the connection to the daemon.
//
// The relay's standard input is a socket, on which it sends a ListDevicesResponse. The library then
// passes it a new socket for each session, and they exchange that session's messages there.
namespace quern::beagle {

// A serialised message, or the text of an error.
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
  void ExpectPaceOf(std::string_view device);

  bool SendSocket(const Socket& socket) const;
  std::optional<Socket> ReceiveSocket() const;

 private:
  int descriptor_ = -1;
  bool spins_ = false;
};

}  // namespace quern::beagle
