// Tells whether a repeated request id comes with the same work. The device and the priority are not
// part of the work.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "service/collection.h"

namespace quern::service {

// A stored digest has two halves. One is of the request as it was sent, and still matches when its
// handles have ended. In the other, each handle is replaced by checksums of its data, since a
// client that tries again uploads its files again. This is part of the stored format.
class WorkDigest {
 public:
  // The CRC-32C of each chunk of a handle's data, as it is stored.
  using InputChecksums = std::map<std::string, std::vector<uint32_t>>;

  static absl::StatusOr<std::vector<uint32_t>> ChecksumsOf(const AnyCollection& collection,
                                                           const AnyData& data);

  // `request` is a workload's own.
  explicit WorkDigest(const google::protobuf::Message& request);

  std::string ToStore(const InputChecksums& inputs) const;

  bool MatchesAsSent(std::string_view stored) const;
  // Whether the stored work had handles, so that MatchesByContent can add anything.
  static bool HasInputs(std::string_view stored);
  bool MatchesByContent(std::string_view stored, const InputChecksums& inputs) const;

 private:
  std::string ByContent(const InputChecksums& inputs) const;

  std::string bytes_;
  std::string as_sent_;
};

}  // namespace quern::service
