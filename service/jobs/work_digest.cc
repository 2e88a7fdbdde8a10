#include "service/jobs/work_digest.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/crypto.h"
#include "base/status_macros.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "service/jobs/database.h"

namespace quern::service {
namespace {

namespace io = google::protobuf::io;
using google::protobuf::Message;

// With maps in the order of their keys.
std::string Serialize(const Message& message) {
  std::string bytes;
  bytes.reserve(message.ByteSizeLong());
  {
    io::StringOutputStream sink(&bytes);
    io::CodedOutputStream output(&sink);
    output.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&output);
  }
  return bytes;
}

// From the encoded message, since a copy of the decoded one could be many times as large.
void EraseField(std::string& message, int number) {
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };
  io::CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()), message.size());
  for (int start = 0; const uint32_t tag = input.ReadTag(); start = input.CurrentPosition()) {
    const int type = tag & 7;
    uint64_t value = 0;
    if ((type == kVarint || type == kSized) && !input.ReadVarint64(&value)) return;
    if (!input.Skip(type == kSized ? value : type == kFixed64 ? 8 : type == kFixed32 ? 4 : 0))
      return;
    if (static_cast<int>(tag >> 3) == number) {
      message.erase(start, input.CurrentPosition() - start);
      return;
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<uint32_t>> WorkDigest::ChecksumsOf(const AnyCollection& collection,
                                                              const AnyData& data) {
  std::vector<uint32_t> checksums;
  const auto add = [&](std::string_view chunk) {
    checksums.push_back(Crc32c(chunk));
    return absl::OkStatus();
  };
  ArchiveWriter writer(add);
  RETURN_IF_ERROR(collection.save(data.get(), writer));
  RETURN_IF_ERROR(writer.Finish());
  return checksums;
}

WorkDigest::WorkDigest(const Message& request) : bytes_(Serialize(request)) {
  const google::protobuf::Descriptor& type = *request.GetDescriptor();
  for (const char* name : {"device", "priority"}) {
    EraseField(bytes_, type.FindFieldByName(name)->number());
  }
  bytes_ += type.full_name();
  as_sent_ = Sha256(bytes_);
}

std::string WorkDigest::ToStore(const InputChecksums& inputs) const {
  return inputs.empty() ? as_sent_ : as_sent_ + ByContent(inputs);
}

bool WorkDigest::MatchesAsSent(std::string_view stored) const {
  return stored.starts_with(as_sent_);
}

bool WorkDigest::HasInputs(std::string_view stored) { return stored.size() > kSha256Bytes; }

bool WorkDigest::MatchesByContent(std::string_view stored, const InputChecksums& inputs) const {
  return stored.ends_with(ByContent(inputs));
}

std::string WorkDigest::ByContent(const InputChecksums& inputs) const {
  std::map<std::string, std::string> contents;
  for (const auto& [handle, checksums] : inputs) {
    contents[handle] = Sha256(absl::StrJoin(checksums, ","));
  }
  return Sha256(absl::StrReplaceAll(bytes_, contents));
}

}  // namespace quern::service
