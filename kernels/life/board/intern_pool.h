#pragma once

// The hash table that stores each distinct quadtree node or leaf once.

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "backends/cpu/host_buffer.h"

namespace quern::life {

// Fixed-size records, identified by number. Record 0 is all zeros, and Intern never returns it.
class InternPool {
 public:
  explicit InternPool(size_t record_bytes) : record_bytes_(record_bytes) {}

  uint32_t size() const { return size_; }
  size_t room() const { return capacity_ > size_ ? capacity_ - size_ : 0; }
  size_t bytes() const { return records_.size() + slots_.size(); }

  // What bytes() is after Reserve(count).
  size_t BytesAfterReserving(size_t count) const;
  // Makes room for `count` more records, which may move them all.
  absl::Status Reserve(size_t count);

  // For a pool whose records are each one T.
  template <typename T>
  T* records() {
    return records_.As<T>().data();
  }
  template <typename T>
  const T* records() const {
    return records_.As<T>().data();
  }

  void Prefetch(uint32_t hash) const {
    __builtin_prefetch(&slots_.As<Slot>().data()[hash & mask_]);
  }

  // Returns the number of the record for which `matches` is true. If there is none, adds one and
  // calls `fill` to write it. There must be room for it.
  template <typename Matches, typename Fill>
  uint32_t Intern(uint32_t hash, Matches matches, Fill fill) {
    Slot* const slots = slots_.As<Slot>().data();
    for (size_t i = hash & mask_;; i = (i + 1) & mask_) {
      if (slots[i].record == 0) {
        slots[i] = {hash, size_};
        fill(size_);
        return size_++;
      }
      if (slots[i].hash == hash && matches(slots[i].record)) return slots[i].record;
    }
  }

  // Compacts the pool. `numbers` gives each record's new number, or 0 to drop it. The kept records
  // must be numbered 1, 2, 3 and so on, in their present order.
  void Renumber(std::span<const uint32_t> numbers, absl::FunctionRef<uint32_t(uint32_t)> hash_of);

 private:
  // The hash is kept here so that probing reads no record but the one it is looking for.
  struct Slot {
    uint32_t hash;
    uint32_t record;
  };

  size_t CapacityFor(size_t count) const;
  void Insert(Slot slot);

  size_t record_bytes_;
  HostBuffer records_;
  HostBuffer slots_;  // Twice as many as the capacity.
  size_t capacity_ = 0;
  size_t mask_ = 0;
  uint32_t size_ = 1;
};

}  // namespace quern::life
