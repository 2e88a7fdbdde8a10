// `quern array`: reads the inputs, runs the steps and writes the outputs.

#include <algorithm>
#include <filesystem>
#include <format>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"
#include "clients/cli/file_formats.h"
#include "clients/cli/npy.h"

namespace quern::cli {
namespace {

constexpr std::string_view kTypePrefix = "ELEMENT_TYPE_";

struct ArrayArguments {
  std::vector<std::string> steps;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> printed;
  std::vector<std::string> kept;
};

// Splits the text at the first separator.
std::pair<std::string, std::string> Cut(std::string_view text, char separator) {
  return absl::StrSplit(text, absl::MaxSplits(separator, 1));
}

using TypePair = std::pair<v1::ElementType, NpyType>;

constexpr TypePair kNpyTypes[] = {
    {v1::ELEMENT_TYPE_F64, {'f', 8}}, {v1::ELEMENT_TYPE_F32, {'f', 4}},
    {v1::ELEMENT_TYPE_I32, {'i', 4}}, {v1::ELEMENT_TYPE_U32, {'u', 4}},
    {v1::ELEMENT_TYPE_I64, {'i', 8}}, {v1::ELEMENT_TYPE_U64, {'u', 8}}};

std::string NameOf(v1::ElementType type) {
  return absl::AsciiStrToLower(v1::ElementType_Name(type).substr(kTypePrefix.size()));
}

struct Elements {
  v1::ElementType type;
  std::string bytes;
};

absl::StatusOr<Elements> ReadElements(const std::string& path,
                                      std::optional<v1::ElementType> named) {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  if (!IsNpy(bytes) && LowerCaseExtension(path) != "npy") {
    RETURN_IF_ERROR(CheckPackedInput(path, bytes));
    return Elements{named.value_or(v1::ELEMENT_TYPE_F64), std::move(bytes)};
  }
  ASSIGN_OR_RETURN(NpyArray array, ReadNpy(std::move(bytes)));
  const v1::ElementType type = std::ranges::find(kNpyTypes, array.type, &TypePair::second)->first;
  if (named.value_or(type) != type) {
    return InvalidInput("array", absl::StrCat("it holds ", NameOf(type), ", not ", NameOf(*named),
                                              "; name no type, and convert it in a step"));
  }
  if (std::ranges::count_if(array.shape, [](uint64_t length) { return length != 1; }) > 1) {
    absl::FPrintF(stderr, "quern: warning: %s has the shape (%s), and is read row by row\n", path,
                  absl::StrJoin(array.shape, ", "));
  }
  return Elements{type, std::move(array.elements)};
}

absl::Status WriteElements(const std::string& path, const Elements& elements) {
  if (LowerCaseExtension(path) != "npy") return WriteFile(path, elements.bytes);
  const NpyType type = std::ranges::find(kNpyTypes, elements.type, &TypePair::first)->second;
  return WriteFile(path, NpyHeader(type, elements.bytes.size() / type.size) + elements.bytes);
}

// `text` is a handle, or an optional TYPE: and then @FILE or a list.
absl::Status ReadInput(const client::Client& client, const std::string& device,
                       std::string_view text, v1::Array& array,
                       std::vector<client::Handle>& uploads) {
  if (text.starts_with("arrays/")) {
    array.set_handle(text);
    return absl::OkStatus();
  }
  std::optional<v1::ElementType> named;
  if (const auto [name, rest] = Cut(text, ':'); name.size() < text.size() && name[0] != '@') {
    if (name.size() != 3 ||
        !v1::ElementType_Parse(absl::StrCat(kTypePrefix, absl::AsciiStrToUpper(name)),
                               &named.emplace())) {
      return InvalidInput("input", Quote(name) + " is not one of i32, u32, f32, i64, u64, f64");
    }
    text.remove_prefix(name.size() + 1);
  }
  if (absl::ConsumePrefix(&text, "@")) {
    ASSIGN_OR_RETURN(const Elements elements, ReadElements(std::string(text), named));
    const bool is_one_device = device.find(',') == std::string::npos;
    ASSIGN_OR_RETURN(client::Handle upload,
                     client.UploadBytes(std::as_bytes(std::span(elements.bytes)), elements.type,
                                        {.device = is_one_device ? device : ""}));
    array.set_handle(uploads.emplace_back(std::move(upload)).name());
    return absl::OkStatus();
  }
  const v1::ElementType type = named.value_or(v1::ELEMENT_TYPE_F64);
  array.set_element_type(type);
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

absl::Status CheckOutputs(const std::vector<std::string>& outputs) {
  std::set<std::filesystem::path> files;
  for (const std::string& output : outputs) {
    const std::string path = Cut(output, '=').second;
    RETURN_IF_ERROR(CheckNotAnInput(path));
    std::error_code error;
    const std::filesystem::path file =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
    if (!error && !std::filesystem::is_other(file, error) && !files.insert(file).second) {
      return InvalidInput("output", absl::StrCat("two arrays would be written to ", path));
    }
  }
  return absl::OkStatus();
}

absl::Status Run(const Invocation& invocation, const ArrayArguments& arguments) {
  if (invocation.detach && !arguments.outputs.empty()) {
    return absl::InvalidArgumentError("a job writes no files; --keep its arrays instead");
  }
  if (!arguments.kept.empty() && invocation.server.empty()) {
    return absl::FailedPreconditionError(
        "a kept array needs a daemon that stays: name one with --server or QUERN_SERVER");
  }
  ASSIGN_OR_RETURN(const client::Client client, invocation.ConnectForWork());
  v1::Work work;
  v1::RunStepsRequest& request = invocation.SetDeviceAndPriority(work.mutable_run_steps());
  std::vector<client::Handle> temporaries;
  for (const std::string& input : arguments.inputs) {
    const auto [name, text] = Cut(input, '=');
    if (request.inputs().contains(name))
      return InvalidInput("input", Quote(name) + " is given twice");
    const absl::Status status =
        ReadInput(client, invocation.device, text, (*request.mutable_inputs())[name], temporaries);
    if (!status.ok()) return WithContext(status, "in input " + Quote(name));
  }
  RETURN_IF_ERROR(CheckOutputs(arguments.outputs));
  request.mutable_steps()->Assign(arguments.steps.begin(), arguments.steps.end());
  request.mutable_fetch()->Assign(arguments.printed.begin(), arguments.printed.end());
  request.mutable_keep()->Assign(arguments.kept.begin(), arguments.kept.end());
  if (arguments.outputs.empty()) return invocation.RunWork(client, std::move(work));

  for (const std::string& output : arguments.outputs) request.add_keep(Cut(output, '=').first);
  ASSIGN_OR_RETURN(v1::RunStepsResponse response, client.RunSteps(request));
  std::map<std::string, std::string> handles;
  for (auto& [name, array] : *response.mutable_arrays()) {
    handles[name] = array.handle();
    if (array.handle().empty() || std::ranges::count(arguments.kept, name) > 0) continue;
    temporaries.push_back(client.Adopt(std::exchange(*array.mutable_handle(), {})));
  }
  bool prints_report = true;
  for (const std::string& output : arguments.outputs) {
    const auto [name, path] = Cut(output, '=');
    Elements elements{response.arrays().at(name).element_type()};
    ASSIGN_OR_RETURN(elements.bytes, client.DownloadFile(handles[name]));
    RETURN_IF_ERROR(WriteElements(path, elements));
    prints_report &= path != "-";
  }
  return prints_report ? PrintResponse(response, invocation.json, "") : absl::OkStatus();
}

}  // namespace

absl::Status Print(const v1::RunStepsResponse& response) {
  for (const auto& [name, array] :
       std::map<std::string, v1::Array>(response.arrays().begin(), response.arrays().end())) {
    std::string line = absl::StrCat(NameOf(array.element_type()), "[", array.length(), "]");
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
  RegisterReport<v1::RunStepsResponse>(Print);
  const auto arguments = std::make_shared<ArrayArguments>();
  CLI::App* parser = app.add_subcommand("array", "Sort, scan, reduce and search arrays");
  const auto has_name = [](const std::string& text) {
    return text.find('=') == std::string::npos ? "start with a name and =" : "";
  };
  parser->add_option("STEP", arguments->steps, "Such as 'y = sort(x, descending)'")->required();
  parser
      ->add_option("-i,--input", arguments->inputs,
                   "Such as x=1.5,2, x=i32:3,1,2, x=@a.npy, x=u32:@raw.bin or x=arrays/HANDLE")
      ->check(has_name)
      ->allow_extra_args(false);
  parser
      ->add_option("-o,--output", arguments->outputs,
                   "Such as y=a.npy, or y=raw.bin for packed elements")
      ->check(has_name)
      ->check([](const std::string& text) {
        return std::string(
            CheckExtension(Cut(text, '=').second, "an array", kArrayExtensions).message());
      })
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
