// Accepts the daemon's connections, so that their users are known before gRPC gets them.

#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <thread>
#include <vector>

#include "service/access/authenticator.h"
#include "service/access/listener.h"

namespace quern::service {

// A thread that accepts connections, shows each to the authenticator and passes it on. It listens
// for as long as this lives.
class Acceptor {
 public:
  // The connection does not block.
  using Handler = std::function<void(int listening_socket, Descriptor connection)>;

  Acceptor(std::vector<std::unique_ptr<Listener>> listeners, Authenticator& authenticator,
           Handler handler);

 private:
  void Run(const std::stop_token& stop);
  void Accept(int listening_socket);

  const std::vector<std::unique_ptr<Listener>> listeners_;
  Authenticator& authenticator_;
  const Handler handler_;
  std::jthread thread_;
};

}  // namespace quern::service
