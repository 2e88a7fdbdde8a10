// A CUDA driver whose every function fails, as one does that was upgraded without a reboot.

#include "backends/cuda/driver.h"

#define DEFINE_FAILING(function)                                      \
  CUresult Failing_##function() __asm__(QUERN_SYMBOL_NAME(function)); \
  CUresult Failing_##function() { return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH; }

QUERN_DRIVER_FUNCTIONS(DEFINE_FAILING)
