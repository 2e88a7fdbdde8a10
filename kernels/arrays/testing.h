#pragma once

// Helpers for tests that run array scripts on every device.

#include <bit>
#include <map>
#include <string>
#include <vector>

#include "backends/testing.h"
#include "kernels/arrays/engine.h"

namespace quern::arrays {

template <typename T>
constexpr int kTypeOf =
    (sizeof(T) == 8 ? I64 : I32) + (std::is_floating_point_v<T> ? 2 : std::is_unsigned_v<T>);

template <typename T>
Array ArrayOf(const std::vector<T>& elements) {
  return Array::OnHost(kTypeOf<T>, Unwrap(HostBuffer::CopyOf(elements)));
}

template <typename T>
std::vector<T> ElementsOf(const Array& array) {
  EXPECT_EQ(array.type, kTypeOf<T>);
  const std::span<const T> elements = Unwrap(array.data->OnHost<T>());
  return {elements.begin(), elements.end()};
}

// Whether the types and all bits agree, which also tells NaNs and zeros apart.
inline testing::AssertionResult AreSame(const Array& actual, const Array& expected) {
  if (actual.type != expected.type || actual.length() != expected.length()) {
    return testing::AssertionFailure()
           << kTypeNames[actual.type] << "[" << actual.length() << "] is not "
           << kTypeNames[expected.type] << "[" << expected.length() << "]";
  }
  const void* got = Unwrap(actual.data->OnHost<char>()).data();
  const void* wanted = Unwrap(expected.data->OnHost<char>()).data();
  for (size_t i = 0; i < actual.length(); ++i) {
    const u64 a = load(got, actual.type, i), b = load(wanted, actual.type, i);
    if (a != b) {
      return testing::AssertionFailure()
             << "element " << i << " is " << FormatElement(actual.type, a) << " (" << a << "), not "
             << FormatElement(actual.type, b) << " (" << b << ")";
    }
  }
  return testing::AssertionSuccess();
}

using Inputs = std::map<std::string, Array>;

// The script's results are the arrays that the last step names.
inline absl::StatusOr<Script> ScriptOf(const Inputs& inputs,
                                       const std::vector<std::string>& steps) {
  Script script;
  for (const auto& [name, array] : inputs) RETURN_IF_ERROR(script.AddInput(name, array));
  for (const std::string& step : steps) RETURN_IF_ERROR(script.AddStep(step));
  for (const std::string& name : script.last_names()) RETURN_IF_ERROR(script.AddResult(name));
  return script;
}

inline absl::StatusOr<std::vector<Array>> RunOn(Device& device, const Inputs& inputs,
                                                const std::vector<std::string>& steps) {
  ASSIGN_OR_RETURN(Script script, ScriptOf(inputs, steps));
  return RunAlone(Engine(device, *TestCpu().AsCpu()).Run(std::move(script)));
}

inline void OnEveryDevice(const std::function<void(Device&)>& test) {
  for (const std::unique_ptr<Device>& device : TestInventory().devices) {
    SCOPED_TRACE(device->info().id);
    test(*device);
  }
}

inline void ExpectOn(Device& device, const Inputs& inputs, const std::string& step,
                     const std::vector<Array>& expected) {
  const std::vector<Array> results = Unwrap(RunOn(device, inputs, {step}));
  ASSERT_EQ(results.size(), expected.size());
  for (size_t i = 0; i < results.size(); ++i) EXPECT_TRUE(AreSame(results[i], expected[i])) << step;
}

inline void Expect(const Inputs& inputs, const std::string& step,
                   const std::vector<Array>& expected) {
  OnEveryDevice([&](Device& device) { ExpectOn(device, inputs, step, expected); });
}

}  // namespace quern::arrays
