#pragma once

// The task that verifies a range, with a device's filter and exact walks on the host.

#include <memory>

#include "backends/cpu/cpu.h"
#include "kernels/collatz/verify/filter_cache.h"
#include "kernels/collatz/verify/verification.h"
#include "kernels/task.h"

namespace quern::collatz {

// The log2 of the range size that the request's tables are made for, or 0 if the host walks every
// number.
int TableBits(const VerifyRequest& request);

std::unique_ptr<TaskFor<Verification>> MakeVerifyTask(FilterCache& filters, Cpu& host,
                                                      const VerifyRequest& request);

}  // namespace quern::collatz
