#pragma once

#include <span>

#include "kernels/likelihood/request.h"
#include "quern/v1/likelihood.pb.h"

namespace quern::service {

void Summarise(const likelihood::Alignment& alignment, v1::AlignmentSummary& summary);

// Fills in all but the `execution`. The request's trees are not needed.
void Report(const likelihood::Request& request, std::span<const likelihood::Result> results,
            v1::ComputeLikelihoodResponse& response);

}  // namespace quern::service
