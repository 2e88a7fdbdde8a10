#pragma once

// Finds the records of a range, which are the numbers whose measure beats that of all before them.

#include <gmpxx.h>

#include <vector>

#include "kernels/collatz/scan/scan_task.h"

namespace quern::collatz {

// Drives a series of scans: run next_scan(), pass its result to Advance, and repeat until done().
//
// Each scan gives the maximum of an interval. A maximum that beats the best so far is a record, and
// any other records of its interval come before it, so that part is scanned next.
class RecordSearch {
 public:
  // `measure` is one of the four Record fields of ScanResult. Only values above `above` count.
  RecordSearch(const Range& range, Record ScanResult::* measure, mpz_class above);

  bool done() const { return done_; }
  // Every record up to this number has been returned.
  u128 last_searched() const { return next_ - 1; }

  ScanRequest next_scan() const;
  // Takes the result of next_scan(), and returns the records that are now certain. Intervals get
  // longer while their scans are quick.
  std::vector<Record> Advance(const ScanResult& scan, bool was_quick);

 private:
  struct Pending {
    Record record;
    u128 last;  // The end of the interval whose maximum this is.
  };

  void MovePast(u128 last);

  const u128 last_;
  Record ScanResult::* const measure_;
  // A path record's peak is also its glide peak, and the full sieve never removes one. That faster
  // search is valid only for a range that starts at 1 or 2.
  const bool seeks_path_records_;
  mpz_class best_;
  u128 next_;
  u128 interval_ = 1024;
  bool done_;
  std::vector<Pending> pending_;  // Records not yet returned, with the smallest number last.
};

}  // namespace quern::collatz
