#pragma once

#include <string>
#include <string_view>

// OpenFormula, the syntax of .ods files.
namespace quern::formula {

// Such as "SUM([.A1:.B2];[$Sales.C3])" as "SUM(A1:B2,'Sales'!C3)". What Excel has no words for
// comes out as something that the parser refuses.
void AppendInExcelSyntax(std::string_view formula, std::string& out);

// The same for what stands between square brackets.
void AppendAddress(std::string_view address, std::string& out, bool is_absolute = false);

}  // namespace quern::formula
