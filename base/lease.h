// Holds some of a limited resource, and gives it back when destroyed.

#pragma once

#include <functional>
#include <utility>

namespace quern {

class [[nodiscard]] Lease {
 public:
  Lease() = default;
  explicit Lease(std::function<void()> give_back) : give_back_(std::move(give_back)) {}
  Lease(Lease&& other) noexcept { give_back_.swap(other.give_back_); }

  Lease& operator=(Lease&& other) noexcept {
    give_back_.swap(other.give_back_);
    return *this;
  }

  ~Lease() {
    if (give_back_) give_back_();
  }

 private:
  std::function<void()> give_back_;
};

}  // namespace quern
