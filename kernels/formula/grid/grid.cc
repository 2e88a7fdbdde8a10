#include "kernels/formula/grid/grid.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace quern::formula {
namespace {

bool StartsWith(std::span<const std::string> texts, const TextPool& pool) {
  return texts.size() >= pool.size() &&
         std::ranges::all_of(std::views::iota(size_t{0}, pool.size()),
                             [&](size_t id) { return texts[id] == pool.text(id); });
}

}  // namespace

absl::Status GridColumn::Fetch() {
  if (is_unwritten()) return Edit().status();
  ASSIGN_OR_RETURN(const std::span<const double> cells, cells_->OnHost<double>());
  host_ = cells.data();
  return absl::OkStatus();
}

absl::StatusOr<std::span<double>> GridColumn::Edit() {
  if (is_writable_) return writable_.As<double>();
  if (is_unwritten()) {
    ASSIGN_OR_RETURN(writable_, HostBuffer::Allocate(length_ * sizeof(double)));
    std::ranges::fill(writable_.As<double>(), blank());
  } else {
    ASSIGN_OR_RETURN(const std::span<const double> cells, cells_->OnHost<double>());
    ASSIGN_OR_RETURN(writable_, HostBuffer::CopyOf(cells));
  }
  cells_ = nullptr;
  is_writable_ = true;
  host_ = writable_.As<double>().data();
  return writable_.As<double>();
}

void GridColumn::Replace(std::shared_ptr<const ResidentData> cells) {
  cells_ = std::move(cells);
  writable_ = {};
  is_writable_ = false;
  host_ = nullptr;
}

absl::StatusOr<std::shared_ptr<const ResidentData>> GridColumn::Snapshot() {
  if (cells_ != nullptr) return cells_;
  RETURN_IF_ERROR(Edit().status());
  if (pending.empty()) {
    is_writable_ = false;
    return cells_ = std::make_shared<const ResidentData>(std::move(writable_));
  }
  ASSIGN_OR_RETURN(HostBuffer copy, HostBuffer::CopyOf(writable_.As<double>()));
  return std::make_shared<const ResidentData>(std::move(copy));
}

absl::Status GridColumn::SaveCells(ArchiveWriter& archive) const {
  archive.Put(!is_unwritten());
  if (cells_ != nullptr) return cells_->Save(archive);
  if (!is_writable_) return absl::OkStatus();
  ASSIGN_OR_RETURN(HostBuffer copy, HostBuffer::CopyOf(writable_.As<double>()));
  return ResidentData(std::move(copy)).Save(archive);
}

void Grid::AddGroup(Group group) {
  GridColumn& column = columns.at(group.formula.place);
  column.groups[group.first_row()] = groups.size();
  column.pending.Add(group.first_row(), group.last_row);
  groups.push_back(std::move(group));
}

void Grid::Omit(Omission omission) {
  GridColumn& column = columns.at(omission.place);
  column.pending.Remove(omission.top, omission.bottom);
  column.omitted.Add(omission.top, omission.bottom);
  if (!omissions.empty()) {
    Omission& last = omissions.back();
    if (last.place == omission.place && last.bottom + 1 == omission.top &&
        last.reason == omission.reason) {
      last.bottom = omission.bottom;
      return;
    }
  }
  omissions.push_back(std::move(omission));
}

std::string Grid::NameOf(ColumnId id, int64_t row) const {
  const std::string cell = CellName(id.column, row);
  return sheet_names.empty() ? cell : absl::StrCat(sheet_names[id.sheet], "!", cell);
}

absl::Status Grid::Save(ArchiveWriter& archive) const {
  texts->Save(archive);
  archive.Put(uint64_t{omissions.size()});
  for (const Omission& omission : omissions) {
    archive.Put(omission.place.sheet, omission.place.column, omission.top, omission.bottom);
    archive.PutArray(omission.reason);
  }
  for (const auto& [id, column] : columns) {
    if (column.groups.empty()) continue;
    column.pending.Save(archive);
    column.omitted.Save(archive);
    RETURN_IF_ERROR(column.SaveCells(archive));
  }
  return absl::OkStatus();
}

absl::Status Grid::Restore(ArchiveReader& archive) {
  struct Saved {
    GridColumn& column;
    RowSet pending, omitted;
    std::shared_ptr<const ResidentData> cells;
  };
  const std::vector<std::string> saved_texts = TextPool::Load(archive);
  const auto is_foreign = [] {
    return absl::FailedPreconditionError("it is from another reading of the input");
  };
  RETURN_IF_ERROR(archive.status());
  if (!StartsWith(saved_texts, *texts)) return is_foreign();
  std::vector<Omission> saved_omissions(archive.Get<uint64_t>());
  for (Omission& omission : saved_omissions) {
    archive.Get(omission.place.sheet, omission.place.column, omission.top, omission.bottom);
    omission.reason = archive.GetArray();
  }
  const auto extends = [](const Omission& now, const Omission& later) {
    return later.Extends(now);
  };
  if (std::ranges::mismatch(omissions, saved_omissions, extends).in1 != omissions.end())
    return is_foreign();
  std::vector<Saved> saved;
  for (auto& [id, column] : columns) {
    if (column.groups.empty()) continue;
    saved.push_back({column, RowSet::Load(archive), RowSet::Load(archive)});
    if (!archive.Get<bool>()) continue;
    ASSIGN_OR_RETURN(saved.back().cells, ResidentData::Load(archive));
  }
  RETURN_IF_ERROR(archive.status());

  for (const std::string& text : saved_texts) texts->Add(text);
  omissions = std::move(saved_omissions);
  for (Saved& each : saved) {
    each.column.pending = std::move(each.pending);
    each.column.omitted = std::move(each.omitted);
    each.column.Replace(std::move(each.cells));
  }
  return absl::OkStatus();
}

}  // namespace quern::formula
