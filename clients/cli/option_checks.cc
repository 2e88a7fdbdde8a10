#include "clients/cli/option_checks.h"

#include <string>

#include "base/big_integer.h"
#include "base/text.h"
#include "clients/cli/file_formats.h"

namespace quern::cli {
namespace {

// Returns what is wrong, if anything.
std::string RewriteAsDecimal(std::string& text) {
  const absl::StatusOr<mpz_class> count = ParseBigInteger("count", text);
  if (!count.ok()) return std::string(count.status().message());
  text = count->get_str();
  return "";
}

}  // namespace

CLI::Validator AsCount() { return {RewriteAsDecimal, ""}; }

CLI::Validator AsCountOrFraction() {
  return {[](std::string& text) { return ParseNumber(text) ? "" : RewriteAsDecimal(text); }, ""};
}

CLI::Validator HasExtension(std::string_view contents, std::vector<std::string_view> extensions) {
  return {[contents, extensions = std::move(extensions)](const std::string& path) {
            return std::string(CheckExtension(path, contents, extensions).message());
          },
          ""};
}

}  // namespace quern::cli
