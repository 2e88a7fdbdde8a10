#include "clients/beagle/replies.h"

#include <concepts>
#include <type_traits>

namespace quern::beagle {
namespace {

// Starts every reply. Change it with the layout, since the relay may be any `quern` on PATH.
constexpr uint32_t kFormat = 0x51524c01;

template <typename T, typename Unqualified>
concept Is = std::same_as<std::remove_const_t<T>, Unqualified>;

// The order of each struct's fields, for a Writer or a Reader.
void VisitFields(auto& visit, Is<DeviceSummary> auto& device) {
  visit.Each(device.id, device.name, device.runtime, device.same_card_as, device.memory_bytes,
             device.accelerator);
}

void VisitFields(auto& visit, Is<Answer> auto& answer) {
  visit.Each(answer.values, answer.total, answer.partitions);
}

void VisitFields(auto& visit, Is<SessionReply> auto& reply) {
  visit.Each(reply.device, reply.answers);
}

// Travels as its own bytes.
template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;

// Travels as a count and then the elements.
template <typename T>
concept List = requires(T list) { list.resize(0); };

class Writer {
 public:
  void Each(const auto&... values) { (Write(values), ...); }
  std::string Take() { return std::move(bytes_); }

 private:
  template <typename T>
  void Write(const T& value) {
    if constexpr (Plain<T>) {
      Append(&value, sizeof value);
    } else if constexpr (List<T>) {
      Write(uint64_t{value.size()});
      if constexpr (Plain<typename T::value_type>) {
        Append(value.data(), value.size() * sizeof(typename T::value_type));
      } else {
        for (const auto& element : value) Write(element);
      }
    } else {
      VisitFields(*this, value);
    }
  }

  void Append(const void* start, size_t size) {
    bytes_ += std::string_view(static_cast<const char*>(start), size);
  }

  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  void Each(auto&... values) { (Read(values), ...); }
  bool HasReadExactlyAll() const { return !is_short_ && rest_.empty(); }

 private:
  template <typename T>
  void Read(T& value) {
    if constexpr (Plain<T>) {
      CopyTo(&value, sizeof value);
    } else if constexpr (List<T>) {
      uint64_t count = 0;
      Read(count);
      is_short_ |= count > rest_.size();
      if (is_short_) return;
      value.resize(count);
      if constexpr (Plain<typename T::value_type>) {
        CopyTo(value.data(), count * sizeof(typename T::value_type));
      } else {
        for (auto& element : value) Read(element);
      }
    } else {
      VisitFields(*this, value);
    }
  }

  void CopyTo(void* start, size_t size) {
    is_short_ |= size > rest_.size();
    if (is_short_) return;
    rest_.copy(static_cast<char*>(start), size);
    rest_.remove_prefix(size);
  }

  std::string_view rest_;
  bool is_short_ = false;
};

std::string EncodeWithFormat(const auto& value) {
  Writer writer;
  writer.Each(kFormat, value);
  return writer.Take();
}

template <typename T>
std::optional<T> Decode(std::string_view bytes) {
  Reader reader(bytes);
  uint32_t format = 0;
  reader.Each(format);
  if (format != kFormat) return std::nullopt;
  T value;
  reader.Each(value);
  if (!reader.HasReadExactlyAll()) return std::nullopt;
  return value;
}

}  // namespace

std::string Encode(const std::vector<DeviceSummary>& devices) { return EncodeWithFormat(devices); }

std::string Encode(const SessionReply& reply) { return EncodeWithFormat(reply); }

std::optional<std::vector<DeviceSummary>> DecodeDevices(std::string_view bytes) {
  return Decode<std::vector<DeviceSummary>>(bytes);
}

std::optional<SessionReply> DecodeSessionReply(std::string_view bytes) {
  return Decode<SessionReply>(bytes);
}

}  // namespace quern::beagle
