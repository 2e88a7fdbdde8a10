#include "kernels/formula/cells/text_pool.h"

#include <unicode/coll.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <numeric>

#include "kernels/formula/cells/typed_text.h"

namespace quern::formula {
namespace {

// Bytes that sort in spreadsheet order, and are equal only for texts that differ in case alone.
std::string SortKey(std::string_view text) {
  static const icu::Collator* const collator = [] {
    UErrorCode status = U_ZERO_ERROR;
    return icu::Collator::createInstance(icu::Locale::getRoot(), status);
  }();
  const icu::UnicodeString folded = icu::UnicodeString::fromUTF8(text).foldCase();
  std::string key(collator->getSortKey(folded, nullptr, 0), '\0');
  collator->getSortKey(folded, reinterpret_cast<uint8_t*>(key.data()),
                       static_cast<int>(key.size()));
  return folded.toUTF8String(key);  // Appended, since collation ignores some characters.
}

}  // namespace

std::vector<std::string> TextPool::Load(ArchiveReader& archive) {
  std::vector<std::string> texts(archive.Get<uint64_t>());
  for (std::string& text : texts) text = archive.GetArray();
  return texts;
}

void TextPool::Save(ArchiveWriter& archive) const {
  archive.Put(uint64_t{texts_.size()});
  for (const std::string& text : texts_) archive.PutArray(text);
}

double TextPool::Add(std::string_view text) {
  if (const auto known = ids_.find(text); known != ids_.end()) {
    return make_cell(TYPE_TEXT, known->second);
  }
  const auto id = static_cast<u32>(texts_.size());
  ids_.emplace(texts_.emplace_back(text), id);
  const std::optional<double> number = ReadNumber(text).american;
  numbers_.push_back(number ? *number : ReadDate(text).Only().value_or(error(ERROR_VALUE)));
  bytes_ += text.size() + sizeof(std::string) + sizeof(decltype(ids_)::value_type) + sizeof(double);
  return make_cell(TYPE_TEXT, id);
}

int TextPool::Compare(u32 a, u32 b) const {
  if (a == b) return 0;
  if (std::max(a, b) < ranks_.size()) return static_cast<int>(ranks_[a] - ranks_[b]);
  return SortKey(texts_[a]).compare(SortKey(texts_[b]));
}

std::span<const u32> TextPool::Rank() {
  if (ranks_.size() == texts_.size()) return ranks_;
  std::vector<std::string> keys(texts_.size());
  std::ranges::transform(texts_, keys.begin(), SortKey);
  std::vector<u32> order(texts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](u32 id) -> const std::string& { return keys[id]; });

  ranks_.assign(texts_.size(), 0);
  for (size_t i = 1; i < order.size(); ++i) {
    ranks_[order[i]] = ranks_[order[i - 1]] + (keys[order[i]] == keys[order[i - 1]] ? 0 : 1);
  }
  return ranks_;
}

double text_as_number(Texts texts, u32 id) { return texts->numbers()[id]; }

i32 compare_texts(Texts texts, u32 a, u32 b) { return texts->Compare(a, b); }

}  // namespace quern::formula
