// A PHYLIP file need not say whether it is sequential or interleaved, nor where its names end. So
// each layout is tried, and one can be right only if it gives every taxon exactly the declared
// number of sites. A name of ten characters is as long as a group of sites, so more than one may
// fit.

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/likelihood/formats/readers.h"

namespace quern::likelihood {
namespace {

enum class NameEnd : uint8_t { kBlank, kTenCharacters, kTwoBlanks };

size_t CountCells(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char c) { return c > ' '; });
}

struct Line {
  std::string_view text;
  size_t cell_count;
  bool follows_empty_line;
};

// One interpretation of the file: which taxon each line belongs to, and where each name ends.
struct Layout {
  struct Row {
    size_t first_line;
    size_t name_size;
    size_t site_count;

    bool operator==(const Row&) const = default;
  };

  bool is_sequential = false;
  std::vector<Row> rows;
  std::vector<uint32_t> row_of_line;  // May stop short of the last line.

  void StartRow(const Line& line, NameEnd end) {
    const std::string_view text = line.text;
    const size_t indent = text.find_first_not_of(" \t");
    const size_t size = end == NameEnd::kTenCharacters ? 10
                        : end == NameEnd::kBlank       ? text.find_first_of(" \t", indent)
                                                       : text.find("  ", indent);
    const std::string_view name = absl::StripTrailingAsciiWhitespace(text.substr(0, size));
    row_of_line.push_back(rows.size());
    rows.push_back({row_of_line.size() - 1, name.size(), line.cell_count - CountCells(name)});
  }

  void Continue(const Line& line, size_t row) {
    rows[row].site_count += line.cell_count;
    row_of_line.push_back(row);
  }

  size_t CountWithLength(size_t sites) const {
    return std::ranges::count(rows, sites, &Row::site_count);
  }
};

Layout ReadInterleaved(std::span<const Line> lines, size_t taxa, NameEnd end) {
  Layout layout;
  for (size_t i = 0; i < taxa; ++i) layout.StartRow(lines[i], end);
  for (size_t i = taxa; i < lines.size(); ++i) layout.Continue(lines[i], i % taxa);
  return layout;
}

Layout ReadSequential(std::span<const Line> lines, size_t taxa, size_t sites, NameEnd end) {
  Layout layout{.is_sequential = true};
  for (const Line& line : lines) {
    YieldAfter();
    if (!layout.rows.empty() && layout.rows.back().site_count < sites) {
      layout.Continue(line, layout.rows.size() - 1);
    } else if (layout.rows.size() < taxa) {
      layout.StartRow(line, end);
    } else {
      break;
    }
  }
  return layout;
}

// PAML lets a name start with ">".
std::string_view NameOf(std::span<const Line> lines, const Layout::Row& row) {
  return absl::StripPrefix(
      absl::StripLeadingAsciiWhitespace(lines[row.first_line].text.substr(0, row.name_size)), ">");
}

std::string_view CellsOf(std::span<const Line> lines, const Layout& layout, size_t line) {
  const Layout::Row& row = layout.rows[layout.row_of_line[line]];
  return lines[line].text.substr(line == row.first_line ? row.name_size : 0);
}

// Ranks layouts, with the lowest most likely. A wrong layout takes names for sites, which adds
// unusual symbols. It also takes indented lines for named ones, and has empty lines in odd places.
std::tuple<size_t, size_t, size_t> Implausibility(std::span<const Line> lines,
                                                  const Layout& layout) {
  std::array<bool, 256> occurs{};
  size_t misplaced_gaps = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    for (const uint8_t symbol : CellsOf(lines, layout, i)) occurs[symbol] = symbol > ' ';
    const size_t row = layout.row_of_line[i];
    const bool may_follow_gap = layout.is_sequential ? layout.rows[row].first_line == i : row == 0;
    misplaced_gaps += lines[i].follows_empty_line && !may_follow_gap;
  }
  const size_t indented_names = std::ranges::count_if(layout.rows, [&](const Layout::Row& row) {
    return absl::ascii_isblank(lines[row.first_line].text.front());
  });
  return {std::ranges::count(occurs, true), indented_names, misplaced_gaps};
}

std::vector<Sequence> Assemble(std::span<const Line> lines, const Layout& layout) {
  std::vector<Sequence> sequences;
  for (const Layout::Row& row : layout.rows) {
    sequences.push_back({.name = std::string(NameOf(lines, row))});
    sequences.back().characters.reserve(row.site_count);
  }
  for (size_t i = 0; i < lines.size(); ++i) {
    AppendWithoutWhitespace(CellsOf(lines, layout, i), sequences[layout.row_of_line[i]].characters);
  }
  // In PHYLIP and PAML, a dot repeats the first sequence.
  const std::string& first = sequences.front().characters;
  if (absl::StrContains(first, '.')) return sequences;
  for (Sequence& sequence : sequences) {
    std::string& cells = sequence.characters;
    for (size_t at = cells.find('.'); at < first.size(); at = cells.find('.', at + 1)) {
      cells[at] = first[at];
    }
  }
  return sequences;
}

absl::Status MismatchError(Scanner& in, std::span<const Line> lines, const Layout& closest,
                           size_t taxa, size_t sites) {
  for (const Layout::Row& row : closest.rows) {
    if (row.site_count == sites) continue;
    return in.ErrorAt(in.OffsetOf(lines[row.first_line].text),
                      absl::StrFormat("taxon %s has %d sites, but the header promises %d",
                                      Quote(NameOf(lines, row)), row.site_count, sites));
  }
  const size_t used = closest.row_of_line.size();
  if (used < lines.size()) in.Seek(in.OffsetOf(lines[used].text));
  return in.Error(absl::StrFormat("the header promises %d taxa, but the file has %s", taxa,
                                  used < lines.size() ? "more" : "fewer"));
}

// Up to "//", after which PAML's files have notes.
std::vector<Line> ReadLines(Scanner& in) {
  std::vector<Line> lines;
  bool follows_empty_line = false;
  while (!in.AtEnd() && !in.rest().starts_with("//")) {
    const std::string_view text = in.TakeLine();
    const size_t cells = CountCells(text);
    if (cells > 0) lines.push_back({text, cells, follows_empty_line});
    follows_empty_line = cells == 0;
  }
  return lines;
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
  const size_t options_start = in.offset();
  const std::string options = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(in.TakeLine()));
  const std::vector<Line> lines = ReadLines(in);
  if (lines.size() < taxa) {
    return in.Error(absl::StrFormat("the header promises %d taxa, but only %d lines follow it",
                                    taxa, lines.size()));
  }

  Layout closest;
  std::vector<Layout> fitting;
  for (const NameEnd end : {NameEnd::kBlank, NameEnd::kTenCharacters, NameEnd::kTwoBlanks}) {
    for (const bool is_sequential : {false, true}) {
      Layout layout = is_sequential ? ReadSequential(lines, taxa, sites, end)
                                    : ReadInterleaved(lines, taxa, end);
      if (layout.CountWithLength(sites) == taxa && layout.row_of_line.size() == lines.size()) {
        if (lines.size() == taxa) return Assemble(lines, layout);
        if (std::ranges::count(fitting, layout.rows, &Layout::rows) == 0) {
          fitting.push_back(std::move(layout));
        }
      } else if (closest.rows.empty() ||
                 layout.CountWithLength(sites) > closest.CountWithLength(sites)) {
        closest = std::move(layout);
      }
    }
  }
  if (fitting.empty() && (options == "G" || options == "P")) {
    return in.ErrorAt(options_start, absl::StrFormat("PAML's option %s is not supported", options));
  }
  if (fitting.empty()) return MismatchError(in, lines, closest, taxa, sites);
  if (fitting.size() == 1) return Assemble(lines, fitting[0]);

  const auto rank = [&](const Layout& layout) {
    return std::pair(options == (layout.is_sequential ? "I" : "S"), Implausibility(lines, layout));
  };
  std::ranges::stable_sort(fitting, {}, rank);
  if (rank(fitting[0]) != rank(fitting[1])) return Assemble(lines, fitting[0]);
  return in.ErrorAt(options_start,
                    "the file could be sequential or interleaved; add S or I after these numbers");
}

}  // namespace quern::likelihood
