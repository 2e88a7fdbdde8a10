#include <set>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/arrays/engine.h"
#include "quern/v1/arrays.grpc.pb.h"
#include "service/rpc/arrays.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

using arrays::Array;

// Both fit in the 4 MiB that clients accept by default.
constexpr size_t kMaxFetchedElements = 100'000;
constexpr size_t kMaxFetchedBytes = size_t{3} << 20;

absl::StatusOr<u64> ElementOf(int type, const std::string& text) {
  return arrays::ParseElement(type, text);
}

absl::StatusOr<u64> ElementOf(int type, double number) {
  u64 bits = bits_of(number);
  if (arrays::convert_element(arrays::F64, type, &bits) &&
      (arrays::is_float(type) || number == std::trunc(number))) {
    return bits;
  }
  return InvalidInput("number", absl::StrCat(arrays::FormatElement(arrays::F64, bits_of(number)),
                                             " is not a value of ", arrays::kTypeNames[type]));
}

absl::StatusOr<Array> ArrayOf(int type, const auto& elements) {
  ASSIGN_OR_RETURN(HostBuffer buffer, HostBuffer::Allocate(elements.size() * arrays::SizeOf(type)));
  for (int i = 0; i < elements.size(); ++i) {
    ASSIGN_OR_RETURN(const u64 bits, ElementOf(type, elements[i]));
    arrays::store(buffer.As<char>().data(), type, i, bits);
  }
  return Array::OnHost(type, std::move(buffer));
}

absl::StatusOr<Array> ReadArray(const v1::Array& array, Resources& resources) {
  if (!array.handle().empty() + !array.data().empty() + !array.numbers().empty() +
          !array.integers().empty() >
      1) {
    return InvalidInput("array", "it has one of handle, data, numbers and integers");
  }
  if (!array.handle().empty()) {
    ASSIGN_OR_RETURN(const std::shared_ptr<const Array> kept,
                     resources.Get(kArrays, array.handle()));
    return *kept;
  }
  v1::ElementType named = array.element_type();
  if (named == v1::ELEMENT_TYPE_UNSPECIFIED) {
    named = array.integers().empty() ? v1::ELEMENT_TYPE_F64 : v1::ELEMENT_TYPE_I64;
  }
  ASSIGN_OR_RETURN(const int type, ReadElementType(named, array.data().size(), "array"));
  if (!array.numbers().empty()) return ArrayOf(type, array.numbers());
  if (!array.integers().empty()) return ArrayOf(type, array.integers());
  ASSIGN_OR_RETURN(HostBuffer buffer, HostBuffer::CopyOf(array.data()));
  return Array::OnHost(type, std::move(buffer));
}

absl::Status Fetch(const Array& array, bool is_packed, v1::Array& message) {
  const int type = array.type;
  return array.data->Read(0, array.data->size(), [&](std::span<const std::byte> bytes) {
    if (is_packed)
      message.mutable_data()->append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    for (size_t i = 0; !is_packed && i < bytes.size() / arrays::SizeOf(type); ++i) {
      const u64 bits = arrays::load(bytes.data(), type, i);
      if (arrays::is_float(type)) {
        message.add_numbers(arrays::to_double(type, bits));
      } else {
        message.add_integers(arrays::FormatElement(type, bits));
      }
    }
    return absl::OkStatus();
  });
}

class Running final : public Computation {
 public:
  using Request = v1::RunStepsRequest;
  using Response = v1::RunStepsResponse;

  explicit Running(Engines<arrays::Engine>& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources) {
    // In a fixed order, so that a job's checkpoints mean the same after a restart.
    std::set<std::string> names;
    for (const auto& [name, array] : request.inputs()) names.insert(name);
    for (const std::string& name : names) {
      absl::StatusOr<Array> array = ReadArray(request.inputs().at(name), resources);
      if (!array.ok()) return WithContext(array.status(), "in input " + Quote(name));
      RETURN_IF_ERROR(script_.AddInput(name, *std::move(array)));
    }
    for (const std::string& step : request.steps()) RETURN_IF_ERROR(script_.AddStep(step));
    if (request.steps().empty()) return InvalidInput("request", "it has no steps");

    is_packed_ = request.packed();
    for (const std::string& name : request.fetch()) wanted_[name].is_fetched = true;
    for (const std::string& name : request.keep()) wanted_[name].is_kept = true;
    if (wanted_.empty()) {
      for (const std::string& name : script_.last_names()) wanted_[name].is_fetched = true;
    }
    for (const auto& [name, wish] : wanted_) RETURN_IF_ERROR(script_.AddResult(name));
    return absl::OkStatus();
  }

  Outline outline() const override {
    return {static_cast<double>(script_.steps().size()), "steps"};
  }

  Demand DemandOn(const Device& device) const override {
    return engines_[device].Estimate(script_);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part /*part*/) override {
    return engines_[device].Run(script_);
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    results_ = TakeResult<std::vector<Array>>(task);
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& resources, Message& message) override {
    size_t fetched = 0;
    auto next = results_.begin();
    for (const auto& [name, wish] : wanted_) {
      const Array& array = *next++;
      v1::Array& described = (*static_cast<Response&>(message).mutable_arrays())[name];
      described.set_element_type(kElementTypes[array.type]);
      described.set_length(array.length());
      if (wish.is_kept) {
        ASSIGN_OR_RETURN(*described.mutable_handle(),
                         resources.Add(kArrays, std::make_shared<Array>(array)));
      }
      if (!wish.is_fetched) continue;
      fetched += is_packed_ ? array.data->size() : array.length();
      if (fetched > (is_packed_ ? kMaxFetchedBytes : kMaxFetchedElements)) {
        return InvalidInput("request",
                            absl::StrCat(name, " has ", array.length(),
                                         " elements, too many to fetch; keep it and download it"));
      }
      RETURN_IF_ERROR(Fetch(array, is_packed_, described));
    }
    return absl::OkStatus();
  }

 private:
  struct Wish {
    bool is_fetched = false;
    bool is_kept = false;
  };

  Engines<arrays::Engine>& engines_;
  arrays::Script script_;
  std::map<std::string, Wish> wanted_;
  bool is_packed_ = false;
  std::vector<Array> results_;  // In the order of `wanted_`.
};

class ArrayService final : public v1::ArrayService::Service {
 public:
  explicit ArrayService(Daemon daemon)
      : daemon_(daemon), engines_(daemon.runtime.fleet(), daemon.runtime.fleet().cpu()) {
    daemon.runtime.Register<Running>("arrays", engines_);
  }

  grpc::Status RunSteps(grpc::ServerContext* context, const v1::RunStepsRequest* request,
                        v1::RunStepsResponse* response) override {
    return Call::ServeWorkload(daemon_, context, "ArrayService/RunSteps", *request, *response);
  }

 private:
  Daemon daemon_;
  Engines<arrays::Engine> engines_;
};

}  // namespace

absl::StatusOr<int> ReadElementType(v1::ElementType type, int64_t bytes, std::string_view subject) {
  const int found = std::ranges::find(kElementTypes, type) - kElementTypes.begin();
  if (found == std::ssize(kElementTypes))
    return InvalidInput(subject, "its element_type is unknown");
  if (bytes < 0 || bytes % arrays::SizeOf(found) != 0) {
    return InvalidInput(subject, absl::StrCat(bytes, " bytes are not a whole number of ",
                                              arrays::kTypeNames[found], " elements"));
  }
  if (bytes / arrays::SizeOf(found) > arrays::kMaxLength) {
    return InvalidInput(subject, absl::StrCat("an array may have 2^31 elements, not ",
                                              bytes / arrays::SizeOf(found)));
  }
  return found;
}

std::unique_ptr<grpc::Service> MakeArrayService(Daemon daemon) {
  return std::make_unique<ArrayService>(daemon);
}

}  // namespace quern::service
