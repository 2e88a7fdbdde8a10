#pragma once

#include <string_view>

// Published exchangeabilities and frequencies, in PAML's format and the order ARNDCQEGHILKMFPSTWYV.
namespace quern::likelihood {

extern const std::string_view kLg;
extern const std::string_view kWag;
extern const std::string_view kJtt;
extern const std::string_view kDayhoff;

}  // namespace quern::likelihood
