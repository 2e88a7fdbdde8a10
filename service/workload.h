#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "quern/v1/common.pb.h"
#include "service/resources.h"
#include "service/scheduler/work.h"

namespace quern::service {

using google::protobuf::Message;

// Work that answers with a message.
class Computation : public Work {
 public:
  // Called once, when every part has been collected. Fills in all but the `execution`.
  virtual absl::Status Respond(Resources& resources, Message& response) = 0;
};

// A method that computes, whether for a call or for a job. Its request has the fields `device` and
// `priority`, and its response has `execution`.
struct Workload {
  std::string_view name;
  const Message* empty_response;
  // The request outlives the result.
  std::function<absl::StatusOr<std::unique_ptr<Computation>>(const Message&, Resources&)> read;

  // `Reader` is a Computation with the types Request and Response, and Read(request, resources).
  template <typename Reader, typename Engines>
  static Workload Of(std::string_view name, Engines& engines) {
    return {name, &Reader::Response::default_instance(),
            [&engines](const Message& request,
                       Resources& resources) -> absl::StatusOr<std::unique_ptr<Computation>> {
              auto reader = std::make_unique<Reader>(engines);
              RETURN_IF_ERROR(
                  reader->Read(static_cast<const typename Reader::Request&>(request), resources));
              return reader;
            }};
  }
};

// Where and how urgently a request wants to run.
struct Wishes {
  static absl::StatusOr<Wishes> Of(const Message& request);

  double weight() const;

  std::string device;
  v1::Priority priority;
};

v1::Execution& ExecutionOf(Message& response);

}  // namespace quern::service
