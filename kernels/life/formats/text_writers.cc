// RLE and plaintext.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/life/formats/patterns.h"

namespace quern::life {
namespace {

constexpr size_t kMaxBytes = size_t{1} << 30;
constexpr int64_t kMaxRlePopulation = int64_t{1} << 28;

absl::Status TooLarge(const Board& board, std::string_view limit) {
  return InvalidInput(
      "request", absl::StrCat("the result has a population of ", Approximately(board.Population()),
                              " in ", Describe(board.Bounds()), ", and ", limit,
                              "; ask for macrocell, a window or a picture"));
}

std::string SymbolOf(unsigned state, int states) {
  constexpr unsigned kLetters = 24;
  if (states == 2 || state == 0) return states > 2 ? "." : state == 0 ? "b" : "o";
  const std::string letter(1, static_cast<char>('A' + (state - 1) % kLetters));
  return state <= kLetters ? letter : static_cast<char>('o' + (state - 1) / kLetters) + letter;
}

class RunWriter {
 public:
  explicit RunWriter(std::string& text) : text_(text) {}

  void Write(int64_t count, std::string_view symbol) {
    constexpr size_t kLineLength = 70;
    if (count == 0 || text_.size() > kMaxBytes) return;
    const absl::AlphaNum number(count);
    const std::string_view digits = count == 1 ? "" : number.Piece();
    if (column_ + digits.size() + symbol.size() > kLineLength) {
      text_ += '\n';
      column_ = 0;
    }
    text_.append(digits).append(symbol);
    column_ += digits.size() + symbol.size();
  }

 private:
  std::string& text_;
  size_t column_ = 0;
};

}  // namespace

absl::StatusOr<std::string> WriteRle(const Board& board) {
  const Box bounds = board.Bounds();
  if (bounds.longer_side() > kMaxSide || board.Population() > kMaxRlePopulation) {
    return TooLarge(board, absl::StrFormat("RLE may have sides of %d and a population of %d",
                                           kMaxSide, kMaxRlePopulation));
  }
  std::string text =
      absl::StrFormat("#CXRLE Pos=%s,%s Gen=%s\nx = %s, y = %s, rule = %s\n", bounds.left.get_str(),
                      bounds.top.get_str(), board.generation.get_str(), bounds.width.get_str(),
                      bounds.height.get_str(), FormatRule(board.rule));
  const int states = board.rule.transition.states;
  std::vector<std::string> symbols(states);
  for (int state = 0; state < states; ++state) symbols[state] = SymbolOf(state, states);

  RunWriter writer(text);
  int64_t x = 0;
  int64_t y = 0;
  RETURN_IF_ERROR(board.ForEachRun([&](const Run& run) {
    writer.Write(run.y - y, "$");
    writer.Write(run.x - (run.y > y ? 0 : x), symbols[0]);
    writer.Write(run.length, symbols[run.state]);
    x = run.x + run.length;
    y = run.y;
  }));
  writer.Write(1, "!");
  if (text.size() > kMaxBytes) return TooLarge(board, "RLE may take " + FormatBytes(kMaxBytes));
  return std::move(text) + "\n";
}

absl::Status CheckPlaintextSupports(const Rule& rule) {
  if (rule.transition.states == 2) return absl::OkStatus();
  return InvalidInput("request", absl::StrCat("plaintext has two states, and ", FormatRule(rule),
                                              " has more; ask for RLE or macrocell"));
}

absl::StatusOr<std::string> WritePlaintext(const Board& board) {
  RETURN_IF_ERROR(CheckPlaintextSupports(board.rule));
  const Box bounds = board.Bounds();
  if (bounds.width * bounds.height > kMaxBytes) {
    return TooLarge(board, absl::StrCat("plaintext may have ", kMaxBytes, " cells, dead ones too"));
  }
  std::string text =
      absl::StrFormat("!Rule: %s\n!Position: %s,%s\n!Generation: %s\n", FormatRule(board.rule),
                      bounds.left.get_str(), bounds.top.get_str(), board.generation.get_str());
  const size_t first = text.size();
  const size_t pitch = bounds.width.get_ui() + 1;
  text.reserve(first + pitch * bounds.height.get_ui());
  for (size_t row = 0; row < bounds.height.get_ui(); ++row) {
    YieldAfter(1 + static_cast<int64_t>(pitch) / 256);
    text.append(pitch - 1, '.') += '\n';
  }
  RETURN_IF_ERROR(board.ForEachRun(
      [&](const Run& run) { std::fill_n(&text[first + run.y * pitch + run.x], run.length, 'O'); }));
  return text;
}

}  // namespace quern::life
