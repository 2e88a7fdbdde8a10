#include <algorithm>
#include <format>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"

namespace quern::cli {
namespace {

constexpr std::string_view kTypePrefix = "ELEMENT_TYPE_";

struct Arguments {
  std::vector<std::string> steps;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> printed;
  std::vector<std::string> kept;
};

// At the first separator.
std::pair<std::string, std::string> Cut(std::string_view text, char separator) {
  return absl::StrSplit(text, absl::MaxSplits(separator, 1));
}

// `text` is a handle, or an optional TYPE: and then @FILE or a list.
absl::Status ReadInput(const client::Client& client, const std::string& device,
                       std::string_view text, v1::Array& array,
                       std::vector<client::Handle>& uploads) {
  if (text.starts_with("arrays/")) {
    array.set_handle(text);
    return absl::OkStatus();
  }
  v1::ElementType type = v1::ELEMENT_TYPE_F64;
  if (const auto [name, rest] = Cut(text, ':'); name.size() < text.size() && name[0] != '@') {
    if (name.size() != 3 ||
        !v1::ElementType_Parse(absl::StrCat(kTypePrefix, absl::AsciiStrToUpper(name)), &type)) {
      return InvalidInput("input", Quote(name) + " is not one of i32, u32, f32, i64, u64, f64");
    }
    text.remove_prefix(name.size() + 1);
  }
  array.set_element_type(type);
  if (absl::ConsumePrefix(&text, "@")) {
    ASSIGN_OR_RETURN(const std::string bytes, ReadFile(std::string(text)));
    const bool is_one_device = device.find(',') == std::string::npos;
    ASSIGN_OR_RETURN(client::Handle upload,
                     client.UploadBytes(std::as_bytes(std::span(bytes)), type,
                                        {.device = is_one_device ? device : ""}));
    array.set_handle(uploads.emplace_back(std::move(upload)).name());
    return absl::OkStatus();
  }
  const bool is_float = type == v1::ELEMENT_TYPE_F64 || type == v1::ELEMENT_TYPE_F32;
  for (const std::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(", "), absl::SkipEmpty())) {
    double number = 0;
    if (!is_float) {
      array.add_integers(word);
    } else if (absl::SimpleAtod(word, &number)) {
      array.add_numbers(number);
    } else {
      return InvalidInput("input", Quote(word) + " is not a number; a file is written @FILE");
    }
  }
  return absl::OkStatus();
}

absl::Status Run(const Invocation& invocation, const Arguments& arguments) {
  if (invocation.detach && !arguments.outputs.empty()) {
    return absl::InvalidArgumentError("a job writes no files; --keep its arrays instead");
  }
  if (!arguments.kept.empty() && invocation.server.empty()) {
    return absl::FailedPreconditionError(
        "a kept array needs a daemon that stays: name one with --server or QUERN_SERVER");
  }
  ASSIGN_OR_RETURN(const client::Client client, invocation.ConnectForWork());
  v1::Work work;
  v1::RunStepsRequest& request = invocation.Address(work.mutable_run_steps());
  std::vector<client::Handle> temporaries;
  for (const std::string& input : arguments.inputs) {
    const auto [name, text] = Cut(input, '=');
    RETURN_IF_ERROR(
        ReadInput(client, invocation.device, text, (*request.mutable_inputs())[name], temporaries));
  }
  request.mutable_steps()->Assign(arguments.steps.begin(), arguments.steps.end());
  request.mutable_fetch()->Assign(arguments.printed.begin(), arguments.printed.end());
  request.mutable_keep()->Assign(arguments.kept.begin(), arguments.kept.end());
  if (arguments.outputs.empty()) return invocation.Perform(client, std::move(work));

  for (const std::string& output : arguments.outputs) request.add_keep(Cut(output, '=').first);
  ASSIGN_OR_RETURN(v1::RunStepsResponse response, client.RunSteps(request));
  std::map<std::string, std::string> handles;
  for (auto& [name, array] : *response.mutable_arrays()) {
    handles[name] = array.handle();
    if (array.handle().empty() || std::ranges::count(arguments.kept, name) > 0) continue;
    temporaries.push_back(client.Adopt(std::exchange(*array.mutable_handle(), {})));
  }
  for (const std::string& output : arguments.outputs) {
    const auto [name, path] = Cut(output, '=');
    ASSIGN_OR_RETURN(const std::string bytes, client.DownloadFile(handles[name]));
    RETURN_IF_ERROR(WriteFile(path, bytes));
    if (path == "-") return absl::OkStatus();
  }
  return PrintResponse(response, invocation.json, "");
}

}  // namespace

absl::Status Print(const v1::RunStepsResponse& response) {
  for (const auto& [name, array] :
       std::map<std::string, v1::Array>(response.arrays().begin(), response.arrays().end())) {
    std::string line =
        absl::StrCat(absl::AsciiStrToLower(
                         v1::ElementType_Name(array.element_type()).substr(kTypePrefix.size())),
                     "[", array.length(), "]");
    if (!array.handle().empty()) absl::StrAppend(&line, " ", array.handle());
    for (const std::string& integer : array.integers()) absl::StrAppend(&line, " ", integer);
    for (const double number : array.numbers()) {
      line += array.element_type() == v1::ELEMENT_TYPE_F32
                  ? std::format(" {}", static_cast<float>(number))
                  : std::format(" {}", number);
    }
    PrintField(name + " ", line);
  }
  PrintExecution(response.execution());
  return absl::OkStatus();
}

Command AddArrayCommand(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* parser = app.add_subcommand("array", "Sort, scan, reduce and search arrays");
  const auto has_name = [](const std::string& text) {
    return text.find('=') == std::string::npos ? "start with a name and =" : "";
  };
  parser->add_option("STEP", arguments->steps, "Such as 'y = sort(x, descending)'")->required();
  parser
      ->add_option("-i,--input", arguments->inputs,
                   "Such as x=1.5,2, x=i32:3,1,2, x=u32:@raw.bin or x=arrays/HANDLE")
      ->check(has_name)
      ->allow_extra_args(false);
  parser->add_option("-o,--output", arguments->outputs, "Write packed elements, as in y=raw.bin")
      ->check(has_name)
      ->allow_extra_args(false);
  parser->add_option("--print", arguments->printed, "Names; by default those of the last step")
      ->delimiter(',')
      ->allow_extra_args(false);
  parser->add_option("--keep", arguments->kept, "Names of arrays to leave on the daemon")
      ->delimiter(',')
      ->allow_extra_args(false);
  return {parser,
          [arguments](const Invocation& invocation) { return Run(invocation, *arguments); }};
}

}  // namespace quern::cli
