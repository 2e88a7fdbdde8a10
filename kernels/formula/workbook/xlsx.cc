// Finds the sheets, names and tables of an .xlsx file.

#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/formula/workbook/format.h"
#include "kernels/formula/workbook/xlsx_cells.h"
#include "kernels/formula/workbook/xlsx_sheets.h"
#include "kernels/formula/workbook/xml.h"

namespace quern::formula {
namespace {

struct Relationship {
  std::string kind;  // The last word of its type, such as "worksheet".
  std::string part;
};

using Relationships = std::map<std::string, Relationship>;  // By id.

absl::Status ReadPart(const Package& package, const std::string& part, XmlReader& reader) {
  ASSIGN_OR_RETURN(const HostBuffer xml, package.Read(part));
  return reader.Read(part, TextOf(xml));
}

class RelationshipReader final : public XmlReader {
 public:
  static absl::StatusOr<Relationships> Of(const Package& package,
                                          const std::filesystem::path& part) {
    RelationshipReader reader;
    reader.folder_ = part.parent_path();
    const std::string list = (reader.folder_ / "_rels" / part.filename()).string() + ".rels";
    if (package.Has(list)) RETURN_IF_ERROR(ReadPart(package, list, reader));
    return std::move(reader.found_);
  }

 private:
  absl::Status Open(std::string_view name, XmlAttributes attributes) override {
    if (name != "Relationship") return absl::OkStatus();
    const std::string_view type = attributes["Type"];
    found_[std::string(attributes["Id"])] = {
        std::string(type.substr(type.rfind('/') + 1)),
        (folder_ / attributes["Target"]).lexically_normal().relative_path()};
    return absl::OkStatus();
  }

  std::filesystem::path folder_;
  Relationships found_;
};

std::vector<std::string> PartsOfKind(const Relationships& relationships, std::string_view kind) {
  std::set<std::string> parts;
  for (const auto& [id, relationship] : relationships) {
    if (relationship.kind == kind) parts.insert(relationship.part);
  }
  return {parts.begin(), parts.end()};
}

class IndexReader final : public XmlReader {
 public:
  IndexReader(const Relationships& relationships, WorkbookDraft& draft)
      : relationships_(relationships), draft_(draft) {}

 private:
  absl::Status Open(std::string_view name, XmlAttributes attributes) override {
    if (name == "workbookPr" && depth() == 2) {
      draft_.names.counts_days_from_1900 =
          attributes["date1904"] != "1" && attributes["date1904"] != "true";
    } else if (name == "sheet" && depth() == 3) {
      const auto found = relationships_.find(std::string(attributes["id"]));
      if (found == relationships_.end() ||
          !parts_.insert(absl::AsciiStrToLower(found->second.part)).second) {
        return InvalidInput("workbook", absl::StrCat("the sheet ", Quote(attributes["name"]),
                                                     " has no part of its own"));
      }
      SheetDraft& sheet = draft_.sheets.emplace_back();
      sheet.name = Unescaped(attributes["name"]);
      sheet.part = found->second.part;
    } else if (name == "definedName" && depth() == 3) {
      int scope = 0;
      if (!absl::SimpleAtoi(attributes["localSheetId"], &scope)) scope = Names::kEverySheet;
      text_ = &draft_.names.definitions[{scope, FoldCase(attributes["name"])}].formula;
    }
    return absl::OkStatus();
  }

  absl::Status Close(std::string_view /*name*/) override {
    text_ = nullptr;
    return absl::OkStatus();
  }

  const Relationships& relationships_;
  WorkbookDraft& draft_;
  std::set<std::string> parts_;
};

class TableReader final : public XmlReader {
 public:
  NamedTable table;

 private:
  absl::Status Open(std::string_view name, XmlAttributes attributes) override {
    if (name == "tableColumn")
      table.headers.push_back(FoldCase(absl::StripAsciiWhitespace(Unescaped(attributes["name"]))));
    if (depth() > 1) return absl::OkStatus();
    const std::optional<Rect> whole = ReadRect(attributes["ref"]);
    if (!whole) return InvalidInput("workbook", "a table has no range");
    table.name = FoldCase(attributes.Find("displayName").value_or(attributes["name"]));
    table.has_header_row = attributes["headerRowCount"] != "0";
    table.has_totals_row = attributes.Find("totalsRowCount").value_or("0") != "0";
    table.data = *whole;
    table.data.top += table.has_header_row;
    table.data.bottom = std::max(table.data.top, whole->bottom - table.has_totals_row);
    return absl::OkStatus();
  }
};

absl::Status ReadTables(const Package& package, WorkbookDraft& draft) {
  std::set<std::string> seen;
  for (size_t sheet = 0; sheet < draft.sheets.size(); ++sheet) {
    ASSIGN_OR_RETURN(const Relationships relationships,
                     RelationshipReader::Of(package, draft.sheets[sheet].part));
    for (const std::string& part : PartsOfKind(relationships, "table")) {
      if (!seen.insert(absl::AsciiStrToLower(part)).second) continue;
      TableReader reader;
      RETURN_IF_ERROR(ReadPart(package, part, reader));
      reader.table.data.sheet = static_cast<int>(sheet);
      reader.table.headers.resize(reader.table.data.width());
      draft.names.tables.push_back(std::move(reader.table));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<WorkbookDraft> ReadXlsx(const Package& package, ThreadPool& threads) {
  ASSIGN_OR_RETURN(const Relationships top, RelationshipReader::Of(package, ""));
  const std::vector<std::string> documents = PartsOfKind(top, "officeDocument");
  if (documents.empty() || !documents.front().ends_with(".xml")) {
    return InvalidInput("workbook", "it is a zip archive, but not an .xlsx or .ods file");
  }
  ASSIGN_OR_RETURN(const Relationships relationships,
                   RelationshipReader::Of(package, documents.front()));
  WorkbookDraft draft{.write_cell = WriteXlsxCell};
  IndexReader index(relationships, draft);
  RETURN_IF_ERROR(ReadPart(package, documents.front(), index));
  RETURN_IF_ERROR(ReadTables(package, draft));

  const std::vector<std::string> strings = PartsOfKind(relationships, "sharedStrings");
  for (const SheetDraft& sheet : draft.sheets) draft.parts.try_emplace(sheet.part);
  RETURN_IF_ERROR(TryInParallel(
      threads, draft.sheets.size() + !strings.empty(), [&](size_t job) -> absl::Status {
        if (job == draft.sheets.size()) {
          ASSIGN_OR_RETURN(const HostBuffer xml, package.Read(strings.front()));
          ASSIGN_OR_RETURN(draft.shared_texts, ReadSharedStrings(strings.front(), TextOf(xml)));
          return absl::OkStatus();
        }
        const SheetDraft& sheet = draft.sheets[job];
        ASSIGN_OR_RETURN(draft.parts.at(sheet.part), package.Read(sheet.part));
        return absl::OkStatus();
      }));
  RETURN_IF_ERROR(ReadXlsxSheets(draft, threads));
  return draft;
}

}  // namespace quern::formula
