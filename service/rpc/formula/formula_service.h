// The handlers of FormulaService: formulas over tables, and recalculating workbooks.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeFormulaService(Daemon daemon);

}  // namespace quern::service
