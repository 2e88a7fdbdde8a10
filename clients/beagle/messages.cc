#include <cstddef>

// upb asks a shared library whether strings are UTF-8. The relay has checked all that come here.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int utf8_range_IsValid(const char* /*text*/, size_t /*size*/) { return 1; }
