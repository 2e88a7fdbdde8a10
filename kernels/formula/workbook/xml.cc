#include "kernels/formula/workbook/xml.h"

#include <expat.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"

namespace quern::formula {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

std::string_view LocalName(const char* name) {
  const char* end = name;
  for (; *end != '\0'; ++end) {
    if (*end == ':') name = end + 1;
  }
  return {name, end};
}

}  // namespace

std::optional<std::string_view> XmlAttributes::Find(std::string_view name) const {
  const bool has_prefix = name.size() > 2 && name.find(':') != std::string_view::npos;
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if ((has_prefix ? pair[0] : LocalName(pair[0])) == name) return pair[1];
  }
  return std::nullopt;
}

size_t XmlReader::tag_start() const {
  return XML_GetCurrentByteIndex(static_cast<XML_Parser>(parser_));
}
size_t XmlReader::tag_end() const {
  return tag_start() + XML_GetCurrentByteCount(static_cast<XML_Parser>(parser_));
}

// Runs a handler and keeps its failure, since no exception may pass through expat.
void XmlReader::Guard(const auto& event) {
  if (!status_.ok()) return;
  try {
    if (absl::Status status = event(); !status.ok()) status_ = std::move(status);
  } catch (...) {
    status_ = CatchExceptions([]() -> absl::Status { throw; });
  }
  if (!status_.ok()) XML_StopParser(static_cast<XML_Parser>(parser_), XML_FALSE);
}

absl::Status XmlReader::Read(std::string_view part, std::string_view xml) {
  const std::string place = absl::StrCat("in ", Quote(part));
  if (xml.substr(0, 4).find('\0') != std::string_view::npos)
    return WithContext(InvalidInput("workbook", "its XML is not UTF-8"), place);
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate("UTF-8"),
                                                                       XML_ParserFree);
  parser_ = parser.get();
  XML_SetUserData(parser.get(), this);
  XML_SetStartElementHandler(
      parser.get(), [](void* data, const char* name, const char** attributes) {
        XmlReader& self = *static_cast<XmlReader*>(data);
        self.Guard([&] {
          YieldAfter();
          if (++self.depth_ <= kMaxXmlDepth)
            return self.Open(LocalName(name), XmlAttributes(attributes));
          return InvalidInput("workbook", absl::StrCat("its XML may nest ", kMaxXmlDepth, " deep"));
        });
      });
  XML_SetEndElementHandler(parser.get(), [](void* data, const char* name) {
    XmlReader& self = *static_cast<XmlReader*>(data);
    self.Guard([&] { return self.Close(LocalName(name)); });
    --self.depth_;
  });
  XML_SetCharacterDataHandler(parser.get(), [](void* data, const char* text, int size) {
    XmlReader& self = *static_cast<XmlReader*>(data);
    self.Guard([&] {
      if (self.text_ != nullptr) self.text_->append(text, size);
      return absl::OkStatus();
    });
  });
  XML_SetStartDoctypeDeclHandler(
      parser.get(), [](void* data, const char*, const char*, const char*, int) {
        static_cast<XmlReader*>(data)->Guard(
            [] { return InvalidInput("workbook", "its XML may not have a DOCTYPE"); });
      });

  // Parse in blocks, since expat copies all that it is given.
  constexpr size_t kBlockBytes = 1 << 20;
  for (size_t start = 0;; start += kBlockBytes) {
    const std::string_view block = xml.substr(start, kBlockBytes);
    const bool is_last = start + block.size() == xml.size();
    if (XML_Parse(parser.get(), block.data(), static_cast<int>(block.size()), is_last) !=
        XML_STATUS_OK)
      break;
    if (is_last) return absl::OkStatus();
  }
  const TextPosition position{XML_GetCurrentLineNumber(parser.get()),
                              XML_GetCurrentColumnNumber(parser.get()) + 1};
  status_.Update(InvalidInput(
      "workbook", position,
      absl::StrCat("its XML is damaged: ", XML_ErrorString(XML_GetErrorCode(parser.get())))));
  return WithContext(status_, place);
}

void AppendTagWithout(std::string_view tag, std::initializer_list<std::string_view> attributes,
                      std::string& out) {
  size_t start = tag.find_first_of(" \t\r\n/>");
  out += tag.substr(0, start);
  for (size_t equals = 0; (equals = tag.find('=', start)) != std::string_view::npos;) {
    const size_t quote = tag.find_first_not_of(kSpaces, equals + 1),
                 end = tag.find(tag[quote], quote + 1) + 1;
    const std::string_view name = absl::StripAsciiWhitespace(tag.substr(start, equals - start));
    if (std::ranges::count(attributes, name) == 0) out += tag.substr(start, end - start);
    start = end;
  }
}

std::string_view PrefixOf(std::string_view tag) {
  const size_t end = tag.find_first_of(": \t\r\n/>");
  return tag[end] == ':' ? tag.substr(1, end) : "";
}

std::pair<uint32_t, size_t> FirstCharacter(std::string_view text) {
  size_t size = 0;
  UChar32 character = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
  U8_NEXT_OR_FFFD(text.data(), size, text.size(), character);
  return {character, size};
}

bool IsXmlCharacter(uint32_t character) {
  if (character < ' ') return character == '\t' || character == '\n' || character == '\r';
  return character != 0xFFFE && character != 0xFFFF;
}

void AppendEscaped(std::string_view text, std::string& out) {
  while (!text.empty()) {
    const auto [character, size] = FirstCharacter(text);
    if (std::string_view("<>&\"\t\r\n").find(text.front()) != std::string_view::npos) {
      absl::StrAppend(&out, "&#", character, ";");
    } else if (IsXmlCharacter(character)) {
      out += character == 0xFFFD ? "\uFFFD" : text.substr(0, size);
    }
    text.remove_prefix(size);
  }
}

}  // namespace quern::formula
