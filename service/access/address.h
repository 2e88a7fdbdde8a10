#pragma once

#include <string>

namespace quern::service {

// An address to listen on: HOST:PORT or unix:PATH.
class Address {
 public:
  explicit Address(std::string text) : text_(std::move(text)) {}

  const std::string& text() const { return text_; }
  bool is_unix() const { return text_.starts_with("unix:") || text_.starts_with("unix-abstract:"); }

  // Whether only this machine can reach it. False for anything that is not understood.
  bool IsLocal() const;

  // Whether a program on this machine is listening there already. Binding does not always tell:
  // gRPC replaces a Unix socket, and is content with one of a name's addresses.
  bool IsTaken() const;

  // With the port that was picked for it.
  std::string WithPort(int port) const;

 private:
  std::string text_;
};

}  // namespace quern::service
