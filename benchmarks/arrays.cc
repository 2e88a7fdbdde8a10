#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "benchmarks/workloads.h"
#include "clients/cpp/client.h"
#include "kernels/arrays/engine.h"

namespace quern::benchmarks {
namespace {

using arrays::Array;
using Arrays = std::vector<Array>;

// The inputs are called a and b.
absl::StatusOr<Arrays> Run(arrays::Engine& engine, const Arrays& inputs,
                           const std::vector<std::string>& steps) {
  arrays::Script script;
  for (size_t i = 0; i < inputs.size(); ++i)
    RETURN_IF_ERROR(script.AddInput(i == 0 ? "a" : "b", inputs[i]));
  for (const std::string& step : steps) RETURN_IF_ERROR(script.AddStep(step));
  for (const std::string& name : script.last_names()) RETURN_IF_ERROR(script.AddResult(name));
  return RunAlone(engine.Run(std::move(script)));
}

template <typename T>
std::span<const T> Elements(const Array& array) {
  return array.data->OnHost<T>().value_or(std::span<const T>());
}

bool IsSum(const Arrays& in, const Arrays& out) {
  const std::span<const double> terms = Elements<double>(in[0]), sums = Elements<double>(out[0]);
  long double sum = 0;
  const auto is_close = [&](double value) { return std::abs(value - sum) <= 1e-12 * sum; };
  for (size_t i = 0; i < terms.size(); ++i) {
    sum += terms[i];
    if (sums.size() == terms.size() && !is_close(sums[i])) return false;
  }
  return !sums.empty() && is_close(sums.back());
}

// The values are the keys' places, so pairs that rise strictly are each there once.
bool IsStablySorted(const Arrays& in, const Arrays& out) {
  const auto unsorted = Elements<u32>(in[0]), keys = Elements<u32>(out[0]),
             places = Elements<u32>(out[1]);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (places[i] >= unsorted.size() || unsorted[places[i]] != keys[i]) return false;
    if (i > 0 && std::pair(keys[i - 1], places[i - 1]) >= std::pair(keys[i], places[i]))
      return false;
  }
  return !keys.empty() && keys.size() == unsorted.size();
}

Workload Algorithm(std::string id, const std::vector<std::string>& makers, const std::string& step,
                   bool (*is_right)(const Arrays& in, const Arrays& out)) {
  return {std::move(id), Workload::Scale::kAnyDevice,
          [=](Device& device, Cpu& host) -> absl::StatusOr<TimedCall> {
            const auto engine = std::make_shared<arrays::Engine>(device, host);
            Arrays inputs;
            for (const std::string& maker : makers) {
              ASSIGN_OR_RETURN(const Arrays made, Run(*engine, {}, {"x = " + maker}));
              inputs.push_back(made[0]);
            }
            ASSIGN_OR_RETURN(const Arrays results, Run(*engine, inputs, {step}));
            RETURN_IF_ERROR(CheckAnswer(is_right(inputs, results)));
            return [=] { return Run(*engine, inputs, {step}).status(); };
          }};
}

// 1 GiB to or from the device, through the daemon that QUERN_SERVER names or else a private one.
absl::StatusOr<TimedCall> Transfer(Device& device, bool is_shared, bool is_upload) {
  constexpr size_t kLength = size_t{1} << 27;
  const char* server = std::getenv("QUERN_SERVER");
  ASSIGN_OR_RETURN(const client::Client client,
                   server != nullptr ? client::Client::Connect(server)
                                     : client::Client::StartLocal({.flags = {"--shared-memory"}}));
  ASSIGN_OR_RETURN(const auto segment, client::SharedSegment::Create(kLength * sizeof(u64)));
  const auto upload = [=, id = device.info().id] {
    return client.UploadArray(segment.As<u64>(), {id, is_shared ? &segment : nullptr});
  };
  const std::span<u64> elements = segment.As<u64>();
  std::iota(elements.begin(), elements.end(), 1);
  ASSIGN_OR_RETURN(client::Handle uploaded, upload());
  const auto download = [=, handle = std::make_shared<client::Handle>(std::move(uploaded))] {
    return client.DownloadInto(handle->name(), elements, is_shared ? &segment : nullptr);
  };
  std::ranges::fill(elements, 0);
  RETURN_IF_ERROR(download());
  RETURN_IF_ERROR(CheckAnswer(std::ranges::equal(elements, std::views::iota(u64{1}, kLength + 1))));
  return is_upload ? TimedCall([=] { return upload().status(); }) : TimedCall(download);
}

}  // namespace

std::vector<Workload> ArrayWorkloads() {
  const std::string doubles = "random(f64, 2^27, 1)";
  std::vector<Workload> workloads = {Algorithm("A1", {doubles}, "sum = reduce(a)", IsSum),
                                     Algorithm("A2", {doubles}, "sums = inclusive_scan(a)", IsSum),
                                     Algorithm("A3", {"random(u32, 2^27, 1)", "iota(u32, 2^27)"},
                                               "k, v = sort_by_key(a, b)", IsStablySorted)};
  for (const bool is_upload : {true, false}) {
    for (const bool is_shared : {false, true}) {
      workloads.push_back(
          {absl::StrCat(is_upload ? "upload" : "download", is_shared ? "-shared" : "-grpc"),
           Workload::Scale::kAnyDevice,
           [=](Device& device, Cpu&) { return Transfer(device, is_shared, is_upload); }});
    }
  }
  return workloads;
}

}  // namespace quern::benchmarks
