#pragma once

// Translates OpenFormula, the formula syntax of .ods files, into Excel's.

#include <string>
#include <string_view>

namespace quern::formula {

// Translates "SUM([.A1:.B2];[$Sales.C3])" into "SUM(A1:B2,'Sales'!C3)", for example. Whatever Excel
// cannot express comes out as text that the parser refuses.
void AppendInExcelSyntax(std::string_view formula, std::string& out);

// The same for what stands between square brackets.
void AppendAddress(std::string_view address, std::string& out, bool is_absolute = false);

}  // namespace quern::formula
