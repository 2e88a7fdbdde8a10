// Sheets are cut into stretches of rows, which threads scan side by side and then add in order.

#include "kernels/formula/workbook/xlsx_sheets.h"

#include <deque>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "base/errors.h"

namespace quern::formula {
namespace {

using enum XlsxCell::Kind;

constexpr size_t kStretchBytes = 1 << 18;
constexpr size_t kMaxBatchCells = 1 << 17;
constexpr std::string_view kNumberedRow = "<row r=\"";

class CellAdder {
 public:
  explicit CellAdder(SheetDraft& sheet) : sheet_(sheet) {}

  absl::Status operator()(XlsxCell& cell) {
    StoredResult& stored = cell.stored;
    if (cell.has_own_text) stored.value = sheet_.texts->Add(cell.text);
    const Rect own{0, stored.column, stored.column, stored.row, stored.row};
    if (cell.kind == kConstant) return sheet_.AddConstants(own, stored.value);
    if (cell.kind == kDataTable || cell.spread != own)
      return sheet_.Omit(cell.spread, kSpreadsOverCells);
    if (cell.formula.empty()) {
      const auto master = cell.kind == kShared ? shared_.find(cell.shared_index) : shared_.end();
      return master != shared_.end() ? sheet_.AddCopy(stored, master->second, cell.precision)
                                     : sheet_.Omit(own, "its formula is missing from the file");
    }
    ASSIGN_OR_RETURN(const size_t spelling,
                     sheet_.AddFormula(stored, cell.formula, cell.kind == kArray, cell.precision));
    if (cell.kind == kShared) shared_[cell.shared_index] = spelling;
    return absl::OkStatus();
  }

 private:
  SheetDraft& sheet_;
  absl::flat_hash_map<int32_t, size_t> shared_;  // Spellings, by the file's index.
};

// Keeps its cells' memory from one stretch to the next.
struct Batch {
  absl::Status operator()(XlsxCell& cell) {
    if (count == kMaxBatchCells) return absl::CancelledError();
    if (count == cells.size()) cells.emplace_back();
    cells[count++] = cell;
    return absl::OkStatus();
  }

  absl::Status AddWith(CellAdder& add) {
    for (XlsxCell& cell : std::span(cells).first(count)) RETURN_IF_ERROR(add(cell));
    return absl::OkStatus();
  }

  std::vector<XlsxCell> cells;
  size_t count = 0;
  size_t end = 0;  // Of its stretch.
  bool is_sound = false;
};

class CutSheet {
 public:
  CutSheet(SheetDraft& sheet, const XlsxSettings& settings, std::string_view xml)
      : sheet_(sheet), settings_(settings), xml_(xml) {}

  // Of the stretch that begins at `start`.
  size_t EndOf(size_t start) const {
    return std::min(xml_.size(), xml_.find(kNumberedRow, start + kStretchBytes));
  }
  size_t size() const { return xml_.size(); }

  void Read(size_t start, size_t end) {
    std::unique_ptr<Batch> batch = TakeSpare();
    batch->end = end;
    batch->is_sound = Scan(start, end, *batch).ok();
    const absl::MutexLock lock(mutex_);
    waiting_[start] = std::move(batch);
    while (auto next = waiting_.extract(added_)) {
      Batch& ready = *spares_.emplace_back(std::move(next.mapped()));
      has_failed_ = has_failed_ || !ready.is_sound ||
                    !CatchExceptions([&] { return ready.AddWith(add_); }).ok();
      added_ = ready.end;
    }
    if (added_ == xml_.size()) spares_.clear();
  }

  // There may have been nowhere to cut, or a cut within a comment. And an error's place is only
  // right in the whole.
  absl::Status ReadWholeIfFailed() {
    const absl::MutexLock lock(mutex_);
    if (!has_failed_) return absl::OkStatus();
    SheetDraft fresh;
    fresh.name = sheet_.name;
    fresh.part = sheet_.part;
    sheet_ = std::move(fresh);
    CellAdder add(sheet_);
    return Scan(0, xml_.size(), add);
  }

 private:
  std::unique_ptr<Batch> TakeSpare() {
    const absl::MutexLock lock(mutex_);
    if (spares_.empty()) return std::make_unique<Batch>();
    std::unique_ptr<Batch> batch = std::move(spares_.back());
    spares_.pop_back();
    batch->count = 0;
    return batch;
  }

  absl::Status Scan(size_t start, size_t end, auto& take) const {
    return CatchExceptions([&] {
      return ScanXlsxCells(sheet_, settings_, xml_, start, end,
                           [&](XlsxCell& cell) { return take(cell); });
    });
  }

  SheetDraft& sheet_;
  const XlsxSettings& settings_;
  const std::string_view xml_;
  absl::Mutex mutex_;
  CellAdder add_ ABSL_GUARDED_BY(mutex_){sheet_};
  std::map<size_t, std::unique_ptr<Batch>> waiting_ ABSL_GUARDED_BY(mutex_);  // By start.
  std::vector<std::unique_ptr<Batch>> spares_ ABSL_GUARDED_BY(mutex_);
  size_t added_ ABSL_GUARDED_BY(mutex_) = 0;
  bool has_failed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

absl::Status ReadXlsxSheets(WorkbookDraft& draft, const XlsxSettings& settings,
                            ThreadPool& threads) {
  struct Stretch {
    CutSheet* sheet;
    size_t start, end;
  };
  std::deque<CutSheet> sheets;
  std::vector<Stretch> stretches;
  for (SheetDraft& sheet : draft.sheets) {
    if (sheet.part.empty()) continue;
    CutSheet& cut = sheets.emplace_back(sheet, settings, TextOf(draft.parts.at(sheet.part)));
    size_t start = 0;
    do {
      start = stretches.emplace_back(&cut, start, cut.EndOf(start)).end;
    } while (start < cut.size());
  }
  RETURN_IF_ERROR(TryInParallel(threads, stretches.size(), [&](size_t index) {
    stretches[index].sheet->Read(stretches[index].start, stretches[index].end);
    return absl::OkStatus();
  }));
  for (CutSheet& sheet : sheets) RETURN_IF_ERROR(sheet.ReadWholeIfFailed());
  return absl::OkStatus();
}

}  // namespace quern::formula
