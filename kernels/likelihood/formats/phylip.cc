// PHYLIP does not say whether it is sequential or interleaved, nor whether names end at white space
// (relaxed) or after ten characters (strict). So each reading is tried, and one is right only if it
// gives every taxon exactly the declared number of sites.

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "kernels/likelihood/formats/readers.h"

namespace quern::likelihood {
namespace {

constexpr size_t kStrictNameLength = 10;

struct Reading {
  std::vector<Sequence> sequences;
  std::vector<std::string_view> first_lines;
  size_t lines_used = 0;

  void StartSequence(std::string_view line, bool strict) {
    if (!strict) line = absl::StripLeadingAsciiWhitespace(line);
    const size_t split =
        std::min(line.size(), strict ? kStrictNameLength : line.find_first_of(" \t"));
    sequences.push_back({.name = std::string(absl::StripAsciiWhitespace(line.substr(0, split)))});
    AppendWithoutWhitespace(line.substr(split), sequences.back().characters);
    first_lines.push_back(line);
  }

  size_t CountWithLength(size_t sites) const {
    return std::ranges::count(sequences, sites,
                              [](const Sequence& one) { return one.characters.size(); });
  }
};

Reading ReadInterleaved(std::span<const std::string_view> lines, size_t taxa, bool strict) {
  Reading reading;
  for (const std::string_view line : lines) {
    if (reading.lines_used < taxa) {
      reading.StartSequence(line, strict);
    } else {
      AppendWithoutWhitespace(line, reading.sequences[reading.lines_used % taxa].characters);
    }
    ++reading.lines_used;
  }
  return reading;
}

Reading ReadSequential(std::span<const std::string_view> lines, size_t taxa, size_t sites,
                       bool strict) {
  Reading reading;
  size_t& next = reading.lines_used;
  while (reading.sequences.size() < taxa && next < lines.size()) {
    reading.StartSequence(lines[next++], strict);
    std::string& characters = reading.sequences.back().characters;
    while (characters.size() < sites && next < lines.size()) {
      AppendWithoutWhitespace(lines[next++], characters);
    }
  }
  return reading;
}

}  // namespace

absl::StatusOr<std::vector<Sequence>> ReadPhylip(Scanner in) {
  size_t taxa = 0;
  size_t sites = 0;
  for (size_t* count : {&taxa, &sites}) {
    in.TakeWhile(absl::ascii_isblank);
    const size_t start = in.offset();
    if (!absl::SimpleAtoi(in.TakeWhile(absl::ascii_isdigit), count) || *count == 0) {
      return in.ErrorAt(start, "expected the numbers of taxa and sites, both above 0");
    }
  }
  in.TakeLine();
  std::vector<std::string_view> lines;
  while (!in.AtEnd()) {
    const std::string_view line = in.TakeLine();
    if (!absl::StripAsciiWhitespace(line).empty()) lines.push_back(line);
  }
  if (lines.size() < taxa) {
    return in.Error(absl::StrFormat("the header promises %d taxa, but only %d lines follow it",
                                    taxa, lines.size()));
  }

  Reading best;  // The closest miss explains the error.
  for (const bool strict : {false, true}) {
    for (const bool sequential : {false, true}) {
      Reading reading = sequential ? ReadSequential(lines, taxa, sites, strict)
                                   : ReadInterleaved(lines, taxa, strict);
      if (reading.CountWithLength(sites) == taxa && reading.lines_used == lines.size()) {
        return std::move(reading.sequences);
      }
      if (best.sequences.empty() || reading.CountWithLength(sites) > best.CountWithLength(sites)) {
        best = std::move(reading);
      }
    }
  }
  for (size_t i = 0; i < best.sequences.size(); ++i) {
    if (const Sequence& wrong = best.sequences[i]; wrong.characters.size() != sites) {
      return in.ErrorAt(in.OffsetOf(best.first_lines[i]),
                        absl::StrFormat("taxon %s has %d sites, but the header promises %d",
                                        Quote(wrong.name), wrong.characters.size(), sites));
    }
  }
  if (best.lines_used < lines.size()) in.Seek(in.OffsetOf(lines[best.lines_used]));
  return in.Error(absl::StrFormat("the header promises %d taxa, but the file has %s", taxa,
                                  in.AtEnd() ? "fewer" : "more"));
}

}  // namespace quern::likelihood
