// Usage: fuzzer --list, or fuzzer --target=NAME [--seed-into=FOLDER] [LIBFUZZER'S ARGUMENT]...
// libFuzzer passes over flags that have two dashes.

#include <fstream>
#include <iostream>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tests/fuzz/target.h"

namespace {

quern::fuzz::Target chosen;

void Obey(std::string_view flag) {
  for (const quern::fuzz::Target& target : quern::fuzz::AllTargets()) {
    if (flag == "--list") std::cout << target.name << '\n';
    if (flag == absl::StrCat("--target=", target.name)) chosen = target;
  }
  if (flag == "--list") std::exit(0);
  if (!absl::ConsumePrefix(&flag, "--seed-into=")) return;
  for (size_t i = 0; i < chosen.seeds.size(); ++i) {
    std::ofstream(absl::StrCat(flag, "/seed-", i)) << chosen.seeds[i];
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const char* flag : std::span(*argv, *argc)) Obey(flag);
  if (chosen.parse != nullptr) return 0;
  std::cerr << "error: give one of the targets that --list prints\n";
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const absl::Status status = chosen.parse({data, size});
  quern::fuzz::Require(status.ok() || absl::IsInvalidArgument(status) ||
                       absl::IsResourceExhausted(status));
  return 0;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
