#include "service/rpc/arrays/array_messages.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/arrays/elements/maps.h"

namespace quern::service {
namespace {

using arrays::Array;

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

absl::Status WriteElements(const Array& array, bool is_packed, v1::Array& message) {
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

}  // namespace quern::service
