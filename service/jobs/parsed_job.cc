#include "service/jobs/parsed_job.h"

#include "base/work_context.h"

namespace quern::service {

absl::Status ParsedJob::Parse(const Runtime& runtime, Resources& resources) {
  const WorkScope charged({&memory, CurrentWork().yielder});
  ASSIGN_OR_RETURN(WorkRequest resolved, runtime.Resolve(work));
  request.emplace(std::move(resolved));
  ASSIGN_OR_RETURN(computation, request->method.read(request->message, resources));
  return absl::OkStatus();
}

absl::Status ParsedJob::StartFirstPart(const Runtime& runtime) {
  const WorkScope charged({&memory, CurrentWork().yielder});
  ASSIGN_OR_RETURN(const auto candidates, runtime.device_pool().Select(request->scheduling.device));
  ASSIGN_OR_RETURN(placement, Place(*computation, candidates));
  ASSIGN_OR_RETURN(first_task, computation->Start(placement->assignments.front().scheduled->device,
                                                  {0, placement->part_count}));
  return absl::OkStatus();
}

}  // namespace quern::service
