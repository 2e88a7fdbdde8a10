#pragma once

#include <memory>

#include "backends/cpu/cpu.h"
#include "kernels/collatz/verify/filter_cache.h"
#include "kernels/collatz/verify/verification.h"
#include "kernels/task.h"

namespace quern::collatz {

// The size of the range that the request's tables are made for, as a power of two, or 0 if the host
// walks all its numbers.
int TableBits(const VerifyRequest& request);

std::unique_ptr<TaskFor<Verification>> MakeVerifyTask(FilterCache& filters, Cpu& host,
                                                      const VerifyRequest& request);

}  // namespace quern::collatz
