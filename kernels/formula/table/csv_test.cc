#include "kernels/formula/table/csv.h"

#include <rapidcheck.h>

#include "base/testing.h"

namespace quern::formula {
namespace {

std::string Normalised(std::string_view file, const CsvOptions& options = {}) {
  return Unwrap(WriteCsv(Unwrap(ReadCsv(file, options)).columns));
}

TEST(ReadCsv, ReadsATableHoweverItIsSaved) {
  for (const char* file : {
           "item,price,day\ntea,1234.5,45351\nrye,0.25,\n",
           "\xEF\xBB\xBFitem,price,day\r\ntea,1234.5,45351\r\nrye,0.25",
           "item;price;day\ntea;1.234,5;2024-02-29\nrye;0,25;\n",
           "sep=|\nitem|price|day\ntea|1234.5|45351\nrye|25%|\n",
           "item\tprice\tday\ntea\t1,234.50\t45351\nrye\t.25\t\n",
           "\"item\",\"price\",\"day\"\n\"tea\",\"$1,234.50\",\"45351\"\n\"rye\",\"0.25\",\"\"\n",
           "Prices,,\n,,\nitem, price, day\n\ntea , 1234.5, 45351\n,,\nrye, 0.25,\n\n\n",
           "item;price;day\ntea;1\u00A0234,5;29.2.2024\nrye;0,25;\n",
           "item,price,day\ntea,1'234.5,2/29/2024\nrye,0.25,\n",
           "item,price,day\ntea,1234.5,\"Feb 29, 2024\"\nrye,0.25,\n",
           "Prices in 2024\nitem;price;day\ntea;1234,5;45351\nrye;0,25;\n",
       }) {
    EXPECT_EQ(Normalised(file), "\"item\",\"price\",\"day\"\n\"tea\",1234.5,45351\n\"rye\",0.25,\n")
        << file;
  }
}

TEST(ReadCsv, TypesFields) {
  const char* file = "a,b,c,d,e\n\"12\",true,#n/a,\"\",\"x,\"\"y\"\"\nz\"\n";
  const std::string header = "\"a\",\"b\",\"c\",\"d\",\"e\"\n";
  EXPECT_EQ(Normalised(file), header + "12,TRUE,#N/A,,\"x,\"\"y\"\"\nz\"\n");
  EXPECT_EQ(Normalised(file, {.quoted_is_text = true}),
            header + "\"12\",TRUE,#N/A,\"\",\"x,\"\"y\"\"\nz\"\n");
}

TEST(ReadCsv, SettlesWhatAFieldMeansByTheOthers) {
  EXPECT_EQ(Normalised("a\n1/2/2024\n13/2/2024\n"), "\"a\"\n45323\n45335\n");
  EXPECT_EQ(Normalised("a\n1/2/2024\n2/13/2024\n"), "\"a\"\n45293\n45335\n");
  EXPECT_EQ(Normalised("a;b\n1.234;(2,5)\n"), "\"a\",\"b\"\n1234,-2.5\n");
  EXPECT_EQ(Normalised("a;b\n1.234;2.5-\n"), "\"a\",\"b\"\n1.234,-2.5\n");
  EXPECT_EQ(Normalised("a\n1.234\n2024-02-30\n1 2\n"), "\"a\"\n1.234\n\"2024-02-30\"\n\"1 2\"\n");
  EXPECT_EQ(Normalised("a,b\n1.234,192.168.100.200\n"), "\"a\",\"b\"\n1.234,\"192.168.100.200\"\n");
  EXPECT_EQ(Normalised("a,b\n1.234,\"1,2\"\n0.5,\n"), "\"a\",\"b\"\n1.234,1.2\n0.5,\n");
  EXPECT_EQ(Normalised("a;b\n1,234;5\n"), "\"a\",\"b\"\n1.234,5\n");
  EXPECT_THAT(ReadCsv("a,b\n1.234,\"1,2\"\n", {}), IsInvalid("\"1.234\" could be 1.234 or 1234"));
  EXPECT_THAT(ReadCsv("a\n1/2/2024\n", {}),
              IsInvalid("line 2, column 1: \"1/2/2024\" could start with the day"));
}

TEST(ReadCsv, KeepsTheBlanksThatMeanSomething) {
  EXPECT_EQ(Normalised("a\n1\n\n2\n\n"), "\"a\"\n1\n\n2\n");
  EXPECT_EQ(Normalised("a,b\n,\n1,2\n", {.keep_empty_rows = true}), "\"a\",\"b\"\n,\n1,2\n");
  EXPECT_EQ(Normalised("a,\n1,2\n"), "\"a\",\n1,2\n");
  EXPECT_EQ(Normalised("a\n1,5\n2,25\n"), "\"a\"\n1.5\n2.25\n");
}

TEST(ReadCsv, NamesWhatIsWrongAndWhere) {
  EXPECT_THAT(ReadCsv("\n\n", {}), IsInvalid("empty"));
  EXPECT_THAT(ReadCsv("a,b\n1,\"2\n", {}), IsInvalid("line 2, column 3: this quotation mark"));
  EXPECT_THAT(ReadCsv("a\tb\n1,234\t2\n", {}),
              IsInvalid("line 2, column 1: \"1,234\" could be 1234 or 1.234"));
  EXPECT_THAT(ReadCsv("a,b\n" + std::string(20'000, ','), {}), IsInvalid("16384 columns"));
}

TEST(WriteCsv, IsReadBackCellForCell) {
  EXPECT_TRUE(rc::check([](const std::vector<double>& numbers) {
    std::vector<Value> values = {{}, {logical(false)}, {error(ERROR_REF)}};
    for (const double number : numbers) {
      values.push_back({number});
      values.push_back(Value::Text(
          *rc::gen::container<std::string>(rc::gen::elementOf(std::string("1a,;\" \n")))));
    }
    Column column = Unwrap(Column::FromValues(values));
    column.header = Value::Text("h");
    const std::string csv = Unwrap(WriteCsv(std::vector{column, column}));
    RC_ASSERT(Unwrap(Unwrap(ReadCsv(csv, {.quoted_is_text = true})).columns[1].Values()) == values);
  }));
}

}  // namespace
}  // namespace quern::formula
