#pragma once

#include "kernels/likelihood/model/model.h"
#include "kernels/likelihood/pruning.h"

namespace quern::likelihood {

// The model as kernels need it, with its rate matrix scaled to one change per unit of length.
ModelParameters Decompose(const Model& model);

}  // namespace quern::likelihood
