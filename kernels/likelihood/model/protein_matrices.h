#pragma once

// Published amino-acid exchangeabilities and frequencies, in PAML's format and the order
// ARNDCQEGHILKMFPSTWYV.

#include <string_view>

namespace quern::likelihood {

extern const std::string_view kLg;
extern const std::string_view kWag;
extern const std::string_view kJtt;
extern const std::string_view kDayhoff;

}  // namespace quern::likelihood
