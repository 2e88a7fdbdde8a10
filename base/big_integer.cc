#include "base/big_integer.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/scanner.h"
#include "base/status_macros.h"

namespace quern {
namespace {

constexpr size_t kMaxBits = 65'536;
constexpr size_t kMaxCharacters = 27'000;  // For that many bits, with commas.

size_t BitLength(const mpz_class& value) { return mpz_sizeinbase(value.get_mpz_t(), 2); }

class Parser {
 public:
  Parser(std::string_view subject, std::string_view text) : in_(subject, text) {}

  absl::StatusOr<mpz_class> Whole() {
    if (in_.rest().size() > kMaxCharacters) return TooLarge();
    mpz_class sum = 0;
    bool negative = Next("-");
    do {
      ASSIGN_OR_RETURN(const mpz_class term, Product());
      sum += negative ? -term : term;
      negative = Next("-");
    } while (negative || Next("+"));
    if (!in_.AtEnd()) return in_.Expected("a digit, +, -, * or ^");
    return sum;
  }

 private:
  absl::StatusOr<mpz_class> Product() {
    mpz_class product = 1;
    do {
      ASSIGN_OR_RETURN(mpz_class factor, Literal());
      if (Next("**") || Next("^")) {
        ASSIGN_OR_RETURN(const mpz_class exponent, Literal());
        ASSIGN_OR_RETURN(factor, Power(factor, exponent));
      }
      product *= factor;
      if (BitLength(product) > kMaxBits) return TooLarge();
    } while (Next("*"));
    return product;
  }

  absl::StatusOr<mpz_class> Literal() {
    in_.SkipWhitespace();
    const size_t start = in_.offset();
    ASSIGN_OR_RETURN(const std::string whole, WholePart());
    const std::string fraction = in_.Consume('.') ? Digits() : "";
    mpz_class value(whole + fraction, 10);
    if (in_.ConsumeIgnoringCase("e")) {
      in_.Consume('+');
      const std::string exponent = Digits();
      if (exponent.empty()) return in_.Expected("the digits of an exponent");
      ASSIGN_OR_RETURN(const mpz_class scale, Power(10, mpz_class(exponent, 10)));
      value *= scale;
    } else if (fraction.size() == 3 && whole.size() <= 3 && whole.front() != '0') {
      return in_.ErrorAt(start, "this could be a fraction or thousands; leave out the point");
    }
    ASSIGN_OR_RETURN(const mpz_class divisor, Power(10, fraction.size()));
    if (value % divisor != 0) return in_.ErrorAt(start, "this is not a whole number");
    return mpz_class(value / divisor);
  }

  // Anywhere but between thousands, a comma may be a decimal one or a slip.
  absl::StatusOr<std::string> WholePart() {
    const size_t start = in_.offset();
    std::string digits = Digits();
    if (digits.empty()) return in_.Expected("a digit");
    const bool is_leading_group =
        digits.size() == in_.offset() - start && digits.size() <= 3 && digits.front() != '0';
    for (size_t comma = in_.offset(); in_.Consume(','); comma = in_.offset()) {
      const std::string_view group = in_.TakeWhile(absl::ascii_isdigit);
      if (!is_leading_group || group.size() != 3) {
        return in_.ErrorAt(comma, "a comma can only separate thousands, as in 63,728,127");
      }
      digits += group;
    }
    return digits;
  }

  absl::StatusOr<mpz_class> Power(const mpz_class& base, const mpz_class& exponent) const {
    if (exponent > kMaxBits || exponent * (BitLength(base) - 1) > kMaxBits) return TooLarge();
    mpz_class power;
    mpz_pow_ui(power.get_mpz_t(), base.get_mpz_t(), exponent.get_ui());
    return power;
  }

  std::string Digits() {
    std::string digits(in_.TakeWhile([](char c) { return absl::ascii_isdigit(c) || c == '_'; }));
    std::erase(digits, '_');
    return digits;
  }

  bool Next(std::string_view symbol) {
    in_.SkipWhitespace();
    return in_.ConsumeIgnoringCase(symbol);
  }

  absl::Status TooLarge() const {
    return in_.Error(absl::StrCat("the number has more than ", kMaxBits, " bits"));
  }

  Scanner in_;
};

}  // namespace

absl::StatusOr<mpz_class> ParseBigInteger(std::string_view subject, std::string_view text) {
  return Parser(subject, text).Whole();
}

}  // namespace quern
