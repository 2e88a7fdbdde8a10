#include "service/rpc/formula/cell_messages.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern::service {

namespace {

using formula::Value;

v1::FormulaWay WayToProto(formula::Placement::Way way) {
  using enum formula::Placement::Way;
  switch (way) {
    case kReused:
      return v1::FORMULA_WAY_REUSED;
    case kGpu:
      return v1::FORMULA_WAY_GPU;
    case kVectors:
      return v1::FORMULA_WAY_CPU_VECTORS;
    case kInterpreter:
      return v1::FORMULA_WAY_CPU_INTERPRETER;
  }
  return v1::FORMULA_WAY_UNSPECIFIED;
}

}  // namespace

absl::StatusOr<Value> FromProto(const v1::Cell& cell) {
  if (cell.has_number()) {
    return Value{std::isfinite(cell.number()) ? cell.number() : formula::error(formula::ERROR_NUM)};
  }
  if (cell.has_text()) return Value::Text(cell.text());
  if (cell.has_logical()) return Value{formula::logical(cell.logical())};
  if (!cell.has_error()) return Value();
  if (const std::optional<double> error = formula::ErrorNamed(cell.error())) return Value{*error};
  return InvalidInput("table", absl::StrCat(Quote(cell.error()), " is not an error such as #N/A"));
}

void ToProto(const Value& value, v1::Cell& cell) {
  if (formula::is_number(value.cell)) cell.set_number(value.cell);
  if (formula::is_text(value.cell)) cell.set_text(value.text);
  if (formula::is_logical(value.cell)) cell.set_logical(formula::payload_of(value.cell) != 0);
  if (formula::is_error(value.cell)) cell.set_error(formula::ErrorName(value.cell));
}

void ToProto(const formula::Placement& placement, v1::Placement& message) {
  message.set_way(WayToProto(placement.way));
  message.set_reason(placement.reason);
}

}  // namespace quern::service
