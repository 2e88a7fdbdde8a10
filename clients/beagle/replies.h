// What the relay sends to the library: the parts of the daemon's responses that the library uses.
//
// They travel as plain numbers and strings in the host's byte order, and not as protobuf, because
// upb's decoder needs a shared library that libhmsbeagle must not load.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quern::beagle {

// The fields of a v1::Device that have these names.
struct DeviceSummary {
  bool operator==(const DeviceSummary&) const = default;

  std::string id, name, runtime, same_card_as;
  int64_t memory_bytes = 0;
  bool accelerator = false;
};

// A log-likelihood, then its first and second derivatives.
using Sum = std::array<double, 3>;

// The fields of a v1::SessionAnswer.
struct Answer {
  bool operator==(const Answer&) const = default;

  std::vector<double> values;
  Sum total{};
  std::vector<Sum> partitions;
};

// A v1::RunSessionResponse that has no error.
struct SessionReply {
  bool operator==(const SessionReply&) const = default;

  std::string device;
  std::vector<Answer> answers;
};

std::string Encode(const std::vector<DeviceSummary>& devices);
std::string Encode(const SessionReply& reply);

// These give nothing for bytes that Encode did not make, as may come from another version's relay.
std::optional<std::vector<DeviceSummary>> DecodeDevices(std::string_view bytes);
std::optional<SessionReply> DecodeSessionReply(std::string_view bytes);

}  // namespace quern::beagle
