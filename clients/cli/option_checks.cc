#include "clients/cli/option_checks.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/big_integer.h"
#include "base/text.h"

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

std::string ExtensionOf(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename().string();
  const size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : absl::AsciiStrToLower(name.substr(dot + 1));
}

CLI::Validator HasExtension(std::vector<std::string> extensions) {
  return {[extensions = std::move(extensions)](const std::string& path) {
            const std::string extension = ExtensionOf(path);
            if (extension.empty() || std::ranges::count(extensions, extension) > 0) {
              return std::string();
            }
            return absl::StrCat("it cannot be written as .", extension,
                                "; name a file that ends in .", absl::StrJoin(extensions, " or ."));
          },
          ""};
}

}  // namespace quern::cli
