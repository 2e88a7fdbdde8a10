#pragma once

// A streaming XML reader over expat, and helpers for editing XML in place.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

namespace quern::formula {

inline constexpr int kMaxXmlDepth = 256;

// The attributes of an element.
class XmlAttributes {
 public:
  explicit XmlAttributes(const char** pairs) : pairs_(pairs) {}

  // A name without a prefix matches under any prefix. One with a prefix matches only that.
  std::optional<std::string_view> Find(std::string_view name) const;
  std::string_view operator[](std::string_view name) const { return Find(name).value_or(""); }
  // A boolean may be written as a word or as a digit.
  bool IsTrue(std::string_view name) const { return Find(name) == "true" || Find(name) == "1"; }
  bool IsFalse(std::string_view name) const { return Find(name) == "false" || Find(name) == "0"; }

 private:
  const char** pairs_;
};

// A base class for one pass over a part. Open and Close get each element's name without its prefix.
class XmlReader {
 public:
  virtual ~XmlReader() = default;

  // `part` names it in errors.
  absl::Status Read(std::string_view part, std::string_view xml);

 protected:
  virtual absl::Status Open(std::string_view name, XmlAttributes attributes) = 0;
  virtual absl::Status Close(std::string_view /*name*/) { return absl::OkStatus(); }

  // The depth of the element that is being opened or closed. The root's is 1.
  int depth() const { return depth_; }
  // The byte offsets of its tag. An empty element's closing tag has no bytes.
  size_t tag_start() const;
  size_t tag_end() const;

  // Character data is appended to this, unless it is null.
  std::string* text_ = nullptr;

 private:
  void Guard(const auto& event);

  void* parser_ = nullptr;
  int depth_ = 0;
  absl::Status status_;
};

// Appends a well-formed start tag without its closing > or />, and without the named attributes.
void AppendTagWithout(std::string_view tag, std::initializer_list<std::string_view> attributes,
                      std::string& out);

// Such as "x:" for "<x:c r='A1'>".
std::string_view PrefixOf(std::string_view tag);

// The first character of UTF-8 text, and its length in bytes. A stray byte is U+FFFD.
std::pair<uint32_t, size_t> FirstCharacter(std::string_view text);

// Whether XML can hold a character. Some are not allowed even as character references.
bool IsXmlCharacter(uint32_t character);

// Escapes text for use as content or between quotes. It drops the characters that XML cannot hold.
void AppendEscaped(std::string_view text, std::string& out);

}  // namespace quern::formula
