#pragma once

#include <gmpxx.h>

#include <vector>

#include "kernels/collatz/scan/scan_task.h"

namespace quern::collatz {

// Finds the numbers that beat all before them, by asking for the winners of stretches of the range.
// A winner that beats the best so far is a record, and any others of its stretch come before it.
class RecordSearch {
 public:
  // `measure` is one of a Scan's four winners. Only values above `above` count.
  RecordSearch(const Range& range, Record Scan::* measure, mpz_class above);

  bool done() const { return done_; }
  // Every record up to this has been returned.
  u128 last_searched() const { return next_ - 1; }

  ScanRequest next_scan() const;
  // Takes the result of that scan, and returns the records that are now certain. Stretches get
  // longer while their scans are quick.
  std::vector<Record> Advance(const Scan& scan, bool was_quick);

 private:
  struct Pending {
    Record record;
    u128 last;  // Of the stretch that it won.
  };

  void MovePast(u128 last);

  const u128 last_;
  Record Scan::* const measure_;
  // A path record's peak is its glide peak, and no sieve hides it, but only from the very start.
  const bool seeks_path_records_;
  mpz_class best_;
  u128 next_;
  u128 stretch_ = 1024;
  bool done_;
  std::vector<Pending> pending_;  // The nearest last.
};

}  // namespace quern::collatz
