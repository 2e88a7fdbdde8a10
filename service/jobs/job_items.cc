#include "service/jobs/job_items.h"

namespace quern::service {

absl::Status WriteMessage(JobStore::Draft& draft, const std::string& key,
                          const google::protobuf::Message& message, StopCheck should_stop) {
  const auto write = [&](ArchiveWriter& archive) {
    archive.PutArray(message.SerializeAsString());
    return absl::OkStatus();
  };
  return draft.Write(key, write, should_stop);
}

absl::Status ReadMessage(JobStore& store, int64_t job, const std::string& key,
                         google::protobuf::Message& message) {
  return store.Read(job, key, [&](ArchiveReader& archive) {
    return message.ParseFromString(archive.GetArray())
               ? absl::OkStatus()
               : absl::DataLossError(absl::StrCat("the job's stored ", key, " is damaged"));
  });
}

absl::Status WriteData(JobStore::Draft& draft, const std::string& key,
                       const AnyCollection& collection, const AnyData& data,
                       StopCheck should_stop) {
  return draft.Write(
      key, [&](ArchiveWriter& archive) { return collection.save(data.get(), archive); },
      should_stop);
}

absl::StatusOr<AnyData> ReadData(JobStore& store, int64_t job, const std::string& key,
                                 const AnyCollection& collection) {
  absl::StatusOr<AnyData> data;
  RETURN_IF_ERROR(store.Read(job, key, [&](ArchiveReader& archive) {
    data = collection.load(archive);
    return data.status();
  }));
  return data;
}

}  // namespace quern::service
