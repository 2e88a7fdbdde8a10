#include "service/jobs/page_scan.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/status_macros.h"
#include "service/jobs/schema.h"

namespace quern::service {
namespace {

constexpr size_t kFileHeaderBytes = 100;
constexpr uint64_t kMaxRowBytes = uint64_t{2} << 20;  // Twice the largest that the store writes.

enum PageType : uint8_t { kInnerIndex = 2, kInnerTable = 5, kLeafIndex = 10, kLeafTable = 13 };
// What a pointer map says of a page.
enum PageUse : uint8_t { kRoot = 1, kFree, kFirstOverflow, kLaterOverflow, kInTree };

// Bytes past the end count as none.
uint64_t BigEndian(std::string_view bytes, size_t offset, size_t size) {
  uint64_t value = 0;
  for (const uint8_t byte : bytes.substr(std::min(offset, bytes.size()), size)) {
    value = value << 8 | byte;
  }
  return value;
}

std::string_view Take(std::string_view& bytes, uint64_t size) {
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(taken.size());
  return taken;
}

uint64_t TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int count = 0; count < 8; ++count) {
    const uint64_t byte = BigEndian(Take(bytes, 1), 0, 1);
    value = value << 7 | (byte & 0x7F);
    if (byte < 0x80) return value;
  }
  return value << 8 | BigEndian(Take(bytes, 1), 0, 1);
}

// What cannot be read is zeros.
std::string ReadAt(std::istream& file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  file.clear();
  file.seekg(offset).read(bytes.data(), size);
  return bytes;
}

uint64_t SizeOf(std::istream& file) {
  file.clear();
  return std::max<std::streamoff>(file.seekg(0, std::ios::end).tellg(), 0);
}

// The database's pages, with those of the log in their places. They count from 1.
class Pages {
 public:
  Pages(std::istream& database, std::istream& log)
      : database_(database), log_(log), count_((SizeOf(database) + kPageBytes - 1) / kPageBytes) {
    ReadLog();
  }

  uint64_t count() const { return count_; }

  std::string Read(uint64_t number) {
    const auto logged = log_offsets_.find(number);
    return logged != log_offsets_.end() ? ReadAt(log_, logged->second, kPageBytes)
                                        : ReadAt(database_, (number - 1) * kPageBytes, kPageBytes);
  }

  // 0 for a page of the maps themselves and the page of the locks, and none if its map is lost.
  std::optional<uint8_t> UseOf(uint64_t number) {
    constexpr uint64_t kEntryBytes = 5;
    constexpr uint64_t kPagesPerMap = kPageBytes / kEntryBytes + 1;
    constexpr uint64_t kLockPage = (uint64_t{1} << 30) / kPageBytes + 1;
    if (number == 1) return kRoot;
    uint64_t map = (number - 2) / kPagesPerMap * kPagesPerMap + 2;
    if (map == kLockPage) ++map;
    if (number <= map || number == kLockPage) return 0;
    if (std::exchange(map_number_, map) != map) map_ = Read(map);
    const uint8_t use = map_[(number - map - 1) * kEntryBytes];
    return use >= kRoot && use <= kInTree ? std::optional(use) : std::nullopt;
  }

 private:
  void ReadLog() {
    constexpr size_t kHeaderBytes = 32;
    constexpr size_t kFrameHeaderBytes = 24;
    constexpr size_t kFrameBytes = kFrameHeaderBytes + kPageBytes;
    const std::string header = ReadAt(log_, 0, kHeaderBytes);
    const bool is_big_endian = (header[3] & 1) != 0;
    std::array<uint32_t, 2> sums = {};
    const auto add_to_sums = [&](std::string_view bytes) {
      for (size_t word = 0; word < bytes.size() / 4; ++word) {
        const uint32_t value = BigEndian(bytes, 4 * word, 4);
        sums[word % 2] += (is_big_endian ? value : __builtin_bswap32(value)) + sums[1 - word % 2];
      }
    };
    add_to_sums(std::string_view(header).substr(0, 24));

    std::map<uint64_t, uint64_t> uncommitted;
    const uint64_t size = SizeOf(log_);
    for (uint64_t offset = kHeaderBytes; offset + kFrameBytes <= size; offset += kFrameBytes) {
      const std::string bytes = ReadAt(log_, offset, kFrameBytes);
      const std::string_view frame = bytes;
      add_to_sums(frame.substr(0, 8));
      add_to_sums(frame.substr(kFrameHeaderBytes));
      const bool has_salts = frame.substr(8, 8) == std::string_view(header).substr(16, 8);
      if (!has_salts || sums[0] != BigEndian(frame, 16, 4) || sums[1] != BigEndian(frame, 20, 4)) {
        return;
      }
      uncommitted[BigEndian(frame, 0, 4)] = offset + kFrameHeaderBytes;
      // Only a transaction's last frame has the size of the database.
      if (const uint64_t count = BigEndian(frame, 4, 4); count != 0) {
        for (const auto& [number, place] : std::exchange(uncommitted, {}))
          log_offsets_[number] = place;
        count_ = count;
      }
    }
  }

  std::istream& database_;
  std::istream& log_;
  uint64_t count_;
  std::map<uint64_t, uint64_t> log_offsets_;
  uint64_t map_number_ = 0;
  std::string map_;
};

// A row starts in its cell, and a long one goes on in a chain of overflow pages.
std::string ReadPayload(Pages& pages, std::string_view cell, uint64_t size) {
  constexpr uint64_t kMaxInCell = kPageBytes - 35;
  constexpr uint64_t kMinInCell = (kPageBytes - 12) * 32 / 255 - 23;
  constexpr uint64_t kInOverflowPage = kPageBytes - 4;
  if (size <= kMaxInCell) return std::string(Take(cell, size));
  const uint64_t filling = kMinInCell + (size - kMinInCell) % kInOverflowPage;
  std::string payload(Take(cell, filling <= kMaxInCell ? filling : kMinInCell));
  for (uint64_t next = BigEndian(cell, 0, 4);
       payload.size() < size && next != 0 && next <= pages.count();) {
    const std::string page = pages.Read(next);
    payload.append(page, 4, size - payload.size());
    next = BigEndian(page, 0, 4);
  }
  return payload;
}

std::vector<Database::Value> DecodeRow(std::string_view payload) {
  constexpr std::array<size_t, 7> kIntegerBytes = {0, 1, 2, 3, 4, 6, 8};
  constexpr size_t kMaxColumns = 16;
  std::string_view after_size = payload;
  const uint64_t header_size = TakeVarint(after_size);
  const size_t size_bytes = payload.size() - after_size.size();
  std::string_view types = Take(payload, header_size);
  Take(types, size_bytes);

  std::vector<Database::Value> columns;
  for (bool is_whole = true; is_whole && !types.empty() && columns.size() < kMaxColumns;) {
    const uint64_t type = TakeVarint(types);
    if (type == 0) {
      columns.emplace_back(Database::Null());
    } else if (type < kIntegerBytes.size()) {
      const size_t unused_bits = 64 - 8 * kIntegerBytes[type];
      const uint64_t bits = BigEndian(Take(payload, kIntegerBytes[type]), 0, 8);
      columns.emplace_back(static_cast<int64_t>(bits << unused_bits) >> unused_bits);
    } else if (type == 8 || type == 9) {
      columns.emplace_back(int64_t{type == 9});
    } else if (type >= 12) {
      const uint64_t size = (type - 12) / 2;
      const std::string_view bytes = Take(payload, size);
      columns.push_back(type % 2 == 1 ? Database::Value(bytes) : Database::Blob{bytes});
      is_whole = bytes.size() == size;
    } else {
      is_whole = false;  // The store has no real numbers.
    }
  }
  return columns;
}

absl::Status VisitLeaf(Pages& pages, std::string_view page, size_t start, RowVisitor visit) {
  constexpr size_t kHeaderBytes = 8;
  const size_t count = BigEndian(page, start + 3, 2);
  for (size_t index = 0; index < count; ++index) {
    const size_t offset = BigEndian(page, start + kHeaderBytes + 2 * index, 2);
    if (offset < start + kHeaderBytes + 2 * (index + 1) || offset >= page.size()) continue;
    std::string_view cell = page.substr(offset);
    const uint64_t size = TakeVarint(cell);
    const int64_t rowid = TakeVarint(cell);
    if (size > kMaxRowBytes) continue;
    const std::string payload = ReadPayload(pages, cell, size);
    RETURN_IF_ERROR(visit(rowid, DecodeRow(payload)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ScannedFile> ScanRows(std::istream& database, std::istream& log, RowVisitor visit) {
  Pages pages(database, log);
  ScannedFile file;
  if (const std::string header = pages.Read(1); header.starts_with("SQLite format 3")) {
    file.schema_version = BigEndian(header, 60, 4);
    file.application_id = BigEndian(header, 68, 4);
    file.lost_pages = std::max<int64_t>(BigEndian(header, 28, 4) - pages.count(), 0);
  }
  for (uint64_t number = 1; number <= pages.count(); ++number) {
    // A free page may still hold rows that were deleted.
    const std::optional<uint8_t> use = pages.UseOf(number);
    if (use && use != kRoot && use != kInTree) continue;
    const std::string page = pages.Read(number);
    const size_t start = number == 1 ? kFileHeaderBytes : 0;
    const uint8_t type = page[start];
    if (type == kLeafTable) {
      RETURN_IF_ERROR(VisitLeaf(pages, page, start, visit));
    } else if (use && type != kInnerTable && type != kLeafIndex && type != kInnerIndex) {
      ++file.lost_pages;
    }
  }
  return file;
}

}  // namespace quern::service
