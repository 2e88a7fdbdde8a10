#pragma once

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

// Names of elements and attributes come without their prefixes.
class XmlAttributes {
 public:
  explicit XmlAttributes(const char** pairs) : pairs_(pairs) {}

  // A name with a prefix matches only that prefix.
  std::optional<std::string_view> Find(std::string_view name) const;
  std::string_view operator[](std::string_view name) const { return Find(name).value_or(""); }
  // Of a boolean, which may be spelt as a word or as a digit.
  bool IsTrue(std::string_view name) const { return Find(name) == "true" || Find(name) == "1"; }
  bool IsFalse(std::string_view name) const { return Find(name) == "false" || Find(name) == "0"; }

 private:
  const char** pairs_;
};

// Takes the events of one streaming pass over a part.
class XmlReader {
 public:
  virtual ~XmlReader() = default;

  // `part` names it in errors.
  absl::Status Read(std::string_view part, std::string_view xml);

 protected:
  virtual absl::Status Open(std::string_view name, XmlAttributes attributes) = 0;
  virtual absl::Status Close(std::string_view /*name*/) { return absl::OkStatus(); }

  // Of the element that is being opened or closed; the root has 1.
  int depth() const { return depth_; }
  // Where its tag lies. Closing an empty element takes no bytes.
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

// Appends a well-formed start tag without its end, and without some attributes.
void AppendTagWithout(std::string_view tag, std::initializer_list<std::string_view> attributes,
                      std::string& out);

// Such as "x:" for "<x:c r='A1'>".
std::string_view PrefixOf(std::string_view tag);

// The character that UTF-8 text starts with, and its bytes. A stray byte is U+FFFD.
std::pair<uint32_t, size_t> FirstCharacter(std::string_view text);

// XML cannot hold the others, not even as references.
bool IsXmlCharacter(uint32_t character);

// Safe both as content and between quotes. Drops the characters that XML cannot hold.
void AppendEscaped(std::string_view text, std::string& out);

}  // namespace quern::formula
