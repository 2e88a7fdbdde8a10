#include "kernels/collatz/scan/record_search.h"

#include <algorithm>

namespace quern::collatz {

RecordSearch::RecordSearch(const Range& range, Record ScanResult::* measure, mpz_class above)
    : last_(range.last),
      measure_(measure == &ScanResult::peak && range.first <= 2 ? &ScanResult::glide_peak
                                                                : measure),
      seeks_path_records_(measure_ == &ScanResult::glide_peak && range.first <= 2),
      best_(std::move(above)),
      next_(std::max<u128>(range.first, 2)),
      done_(next_ > last_) {}

ScanRequest RecordSearch::next_scan() const {
  const u128 last = pending_.empty() ? next_ + std::min(interval_ - 1, last_ - next_)
                                     : pending_.back().record.n - 1;
  return {{next_, last},
          {.peak = measure_ == &ScanResult::peak,
           .delay = measure_ == &ScanResult::delay,
           .glide = measure_ == &ScanResult::glide,
           .glide_peak = measure_ == &ScanResult::glide_peak},
          seeks_path_records_ ? Sieve::kFull : Sieve::kDescent};
}

std::vector<Record> RecordSearch::Advance(const ScanResult& scan, bool was_quick) {
  const u128 last = next_scan().range.last;
  if (pending_.empty() && was_quick) interval_ *= 2;
  if (const Record& maximum = scan.*measure_; maximum.value > best_) {
    pending_.push_back({maximum, last});
  } else {
    MovePast(last);
  }
  std::vector<Record> records;
  for (; !pending_.empty() && pending_.back().record.n == next_; pending_.pop_back()) {
    best_ = records.emplace_back(pending_.back().record).value;
    MovePast(pending_.back().last);
  }
  return records;
}

void RecordSearch::MovePast(u128 last) {
  done_ = last == last_;
  next_ = last + 1;
}

}  // namespace quern::collatz
