#include "service/rpc/common/testing.h"
#include "service/rpc/formula/cell_messages.h"
#include "service/rpc/formula/packed_cells.h"
#include "service/rpc/formula/table_messages.h"

namespace quern::service {
namespace {

absl::StatusOr<formula::CsvTable> Read(const std::string& text) {
  InMemoryResources resources;
  Cpu host(1);
  return ReadTable(resources, host, ParseText<v1::EvaluateRequest>(text));
}

std::string AsText(const formula::Column& column) {
  v1::Column message;
  for (const formula::Value& value : Unwrap(column.Values())) ToProto(value, *message.add_cells());
  return message.ShortDebugString();
}

TEST(FormulaMessages, EveryKindOfCellSurvivesPacking) {
  const std::string cells =
      "cells { number: -1.5 } cells { text: '007' } cells { logical: false } cells { } "
      "cells { error: '#N/A' } cells { text: '007' }";
  const formula::Column column = Unwrap(Read("table { columns {" + cells + "} }")).columns.at(0);
  EXPECT_EQ(AsText(column), ParseText<v1::Column>(cells).ShortDebugString());

  InMemoryResources resources;
  v1::PackedCells packed;
  Unwrap(Pack(resources, column, packed));
  EXPECT_EQ(packed.others_size(), 4);
  EXPECT_EQ(AsText(Unwrap(Unpack(resources, packed))), AsText(column));
  packed.mutable_others()->RemoveLast();
  EXPECT_THAT(Unpack(resources, packed), IsInvalid("the NaN in row 6"));
}

TEST(FormulaMessages, ANumberThatIsNotFiniteIsAnError) {
  v1::Cell cell;
  ToProto(Unwrap(FromProto(ParseText<v1::Cell>("number: inf"))), cell);
  EXPECT_EQ(cell.error(), "#NUM!");
}

TEST(FormulaMessages, CsvOptionsReachTheReader) {
  const formula::CsvTable table = Unwrap(Read(
      R"(csv { file { text: 'a;b\n1,500;2\n' } decimal_mark: DECIMAL_MARK_COMMA text_columns: 'b' })"));
  EXPECT_EQ(Unwrap(table.columns.at(0).Values()).at(0).cell, 1.5);
  EXPECT_EQ(Unwrap(table.columns.at(1).Values()).at(0).text, "2");
}

TEST(FormulaMessages, AnErrorNamesItsColumn) {
  EXPECT_THAT(Read("table { columns { numbers: 1 } columns { cells { error: '#OOPS' } } }"),
              IsInvalid("in column B"));
}

}  // namespace
}  // namespace quern::service
