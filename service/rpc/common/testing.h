// Helpers for testing conversions without a daemon.

#pragma once

#include <map>
#include <stdexcept>
#include <string>

#include "base/testing.h"
#include "google/protobuf/text_format.h"
#include "service/resources.h"

namespace quern::service {

// A message from protobuf's text format.
template <typename Message>
Message ParseText(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument(text);
  }
  return message;
}

class InMemoryResources final : public Resources {
 private:
  absl::StatusOr<AnyData> Find(const AnyCollection& /*collection*/,
                               const std::string& handle) override {
    if (!data_.contains(handle)) return absl::NotFoundError(handle);
    return data_.at(handle);
  }

  absl::Status Keep(const AnyCollection& /*collection*/, const std::string& handle,
                    AnyData data) override {
    data_[handle] = std::move(data);
    return absl::OkStatus();
  }

  std::map<std::string, AnyData> data_;
};

}  // namespace quern::service
