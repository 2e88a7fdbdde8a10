#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "service/access/address.h"
#include "service/access/gatekeeper.h"
#include "service/flags.h"
#include "service/jobs/job_queue.h"
#include "service/runtime.h"

// From flags to the daemon's parts, in the order in which they are needed.
namespace quern::service {

absl::StatusOr<std::unique_ptr<Gatekeeper>> MakeGatekeeper(const Flags& flags);

// Fails if one is taken, or is open to other machines without the operator's say-so.
absl::StatusOr<std::vector<Address>> CheckAddresses(const Flags& flags);

// Creates the state folder, if there is one, and locks it until the process ends.
absl::Status ClaimStateFolder(const Flags& flags);

absl::StatusOr<std::unique_ptr<Runtime>> MakeRuntime(const Flags& flags);

// Null without a state folder.
absl::StatusOr<std::unique_ptr<JobQueue>> OpenJobs(const Flags& flags, Runtime& runtime);

}  // namespace quern::service
