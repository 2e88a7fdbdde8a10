#include "kernels/collatz/verify/verification.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "kernels/collatz/tables/heights.h"

namespace quern::collatz {
namespace {

Exception ExceptionOf(u128 n, const Walk& walk, const Map& map) {
  Exception exception{n, walk.ending, walk.cycle_length, walk.end};
  mpz_class x = walk.end;
  for (uint32_t step = 0; step < walk.cycle_length; ++step) {
    x = Step(x, map);
    if (x < exception.cycle_minimum) exception.cycle_minimum = x;
  }
  return exception;
}

// Devices count long walks whatever the step limit, so a low one must not cut this short.
LongWalks LongWalksOf(u128 n, Walk walk, WalkOptions options) {
  if (walk.ending == Ending::kUndecided && walk.halvings < MAX_COUNTED_STEPS) {
    options.step_limit = 2 * MAX_COUNTED_STEPS;
    walk = WalkExactly(n, options);
  }
  if (walk.halvings <= LONG_WALK) return {};
  return {1, long_walk_term(n, walk.halvings)};
}

// The same number's peak under other options.
Record WalkedAgain(const Record& record, const WalkOptions& options) {
  return record.n <= 1 ? record : Record{record.n, WalkExactly(record.n, options).peak};
}

i128 Clamped(const mpz_class& value) {
  return FromBig(std::clamp<mpz_class>(value, 0, mpz_class(1) << 126));
}

template <typename T>
void Append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace

LongWalks Verification::AddNumber(u128 n, const VerifyRequest& request) {
  const Walk walk = WalkExactly(n, request.options);
  const Record peak{n, walk.never_falls() ? ToBig(n) : walk.peak};
  glide_peak.Improve(peak);
  if (request.options.sieve == Sieve::kDescent) {
    glide.Improve({n, walk.never_falls() ? 0 : walk.steps});
  }
  if (request.peak_threshold && peak.value >= *request.peak_threshold) high_peaks.push_back(peak);
  if (walk.is_undecided()) undecided.push_back(n);
  if (walk.ending == Ending::kEscapes) escapes.push_back({n, walk.steps});
  if (walk.never_falls()) exceptions.push_back(ExceptionOf(n, walk, request.options.map));
  return LongWalksOf(n, walk, request.options);
}

// Nearly every walk changes nothing in the result, and 128 bits can show that without allocating.
void Verification::WalkAll(const Range& numbers, const VerifyRequest& request) {
  i128 least_peak = 0;
  uint32_t least_steps = 0;
  for (u128 i = 0; i < numbers.count(); ++i) {
    const auto walk = WalkIn128Bits(numbers.first + i, request.options);
    if (walk && walk->ending <= Ending::kMerges && walk->peak < least_peak &&
        walk->steps < least_steps) {
      continue;
    }
    long_walks.Add(AddNumber(numbers.first + i, request));
    least_peak =
        Clamped(std::min(glide_peak.value, request.peak_threshold.value_or(glide_peak.value)));
    least_steps =
        glide.n != 0 && glide.value < int{LONG_WALK} ? glide.value.get_ui() : u64{LONG_WALK};
  }
  removed.by_exact_walk += numbers.count();
}

absl::Status Verification::Merge(const Verification& other, const VerifyRequest& request) {
  // Either side may have been through Finish, so compare both by their peaks up to the merge.
  if (request.options.sieve == Sieve::kFull) {
    glide_peak = WalkedAgain(glide_peak, request.options);
    glide_peak.Improve(WalkedAgain(other.glide_peak, request.options));
  } else {
    glide_peak.Improve(other.glide_peak);
  }
  glide.Improve(other.glide);
  Append(undecided, other.undecided);
  Append(escapes, other.escapes);
  Append(exceptions, other.exceptions);
  Append(high_peaks, other.high_peaks);
  long_walks.Add(other.long_walks);
  removed.by_residue += other.removed.by_residue;
  removed.by_mod_9 += other.removed.by_mod_9;
  removed.by_lookahead += other.removed.by_lookahead;
  removed.by_jumps += other.removed.by_jumps;
  removed.by_exact_walk += other.removed.by_exact_walk;
  return CheckLists(request);
}

absl::Status Verification::CheckLists(const VerifyRequest& request) const {
  const auto too_many = [](std::string_view subject, const auto&... problem) {
    return InvalidInput(subject, absl::StrCat("more than ", kMaxListed, " numbers ", problem...));
  };
  if (undecided.size() > kMaxListed) {
    if (!escapes.empty()) {
      return too_many("range", "are undecided under this map; take a shorter range");
    }
    return too_many("step limit", "need over ", request.options.step_limit, " steps; raise it");
  }
  if (high_peaks.size() > kMaxListed) return too_many("peak threshold", "reach it; raise it");
  if (exceptions.size() > kMaxListed) {
    return too_many("range", "never fall under this map; take a shorter range");
  }
  return absl::OkStatus();
}

void Verification::Finish(const VerifyRequest& request) {
  std::ranges::sort(undecided);
  std::ranges::sort(escapes, {}, &Record::n);
  std::ranges::sort(exceptions, {}, &Exception::n);
  std::ranges::sort(high_peaks, {}, &Record::n);
  if (request.options.sieve == Sieve::kDescent) return;
  const WalkOptions until_fall{.step_limit = request.options.step_limit};
  glide_peak = WalkedAgain(glide_peak, until_fall);
  for (Record& record : high_peaks) record = WalkedAgain(record, until_fall);
}

std::string Verification::Checksum(const VerifyRequest& request) const {
  std::string text;
  const auto line = [&](std::string_view name, std::initializer_list<mpz_class> numbers) {
    text += name;
    for (const mpz_class& number : numbers) absl::StrAppend(&text, " ", number.get_str());
    text += '\n';
  };
  const WalkOptions& options = request.options;
  line(options.sieve == Sieve::kFull ? "full" : "descent",
       {ToBig(request.range.first), ToBig(request.range.last) + 1, options.step_limit,
        options.map.multiplier, ToBig(options.map.addend), request.peak_threshold.value_or(0)});
  line("glide_peak", {ToBig(glide_peak.n), glide_peak.value});
  line("glide", {ToBig(glide.n), glide.value});
  line("long_walks", {long_walks.count, long_walks.sum});
  for (const u128 n : undecided) line("undecided", {ToBig(n)});
  for (const Exception& exception : exceptions) {
    line("exception", {ToBig(exception.n), exception.steps, exception.cycle_minimum});
  }
  for (const Record& record : high_peaks) line("high_peak", {ToBig(record.n), record.value});
  return absl::BytesToHexString(Sha256(text).substr(0, 16));
}

void Verification::Save(ArchiveWriter& archive) const {
  glide_peak.Save(archive);
  glide.Save(archive);
  archive.PutArray(undecided);
  // Exceptions and escapes share one list, where their endings tell them apart.
  archive.Put(uint64_t{exceptions.size() + escapes.size()}, uint64_t{high_peaks.size()});
  for (const Exception& exception : exceptions) {
    Record{exception.n, exception.cycle_minimum}.Save(archive);
    archive.Put(exception.ending, exception.steps);
  }
  for (const Record& escape : escapes) {
    Record{escape.n, 0}.Save(archive);
    archive.Put(Ending::kEscapes, static_cast<uint32_t>(escape.value.get_ui()));
  }
  for (const Record& record : high_peaks) record.Save(archive);
  archive.Put(long_walks.count, long_walks.sum, removed.by_residue, removed.by_mod_9,
              removed.by_lookahead, removed.by_jumps, removed.by_exact_walk);
}

Verification Verification::Load(ArchiveReader& archive) {
  Verification result{Record::Load(archive), Record::Load(archive),
                      archive.GetArray<std::vector<u128>>()};
  std::vector<Exception> listed(archive.Get<uint64_t>());
  result.high_peaks.resize(archive.Get<uint64_t>());
  for (Exception& entry : listed) {
    const Record start = Record::Load(archive);
    entry = {start.n, archive.Get<Ending>(), archive.Get<uint32_t>(), start.value};
    if (entry.ending == Ending::kEscapes) {
      result.escapes.push_back({entry.n, entry.steps});
    } else {
      result.exceptions.push_back(entry);
    }
  }
  for (Record& record : result.high_peaks) record = Record::Load(archive);
  RemovalCounts& removed = result.removed;
  archive.Get(result.long_walks.count, result.long_walks.sum, removed.by_residue, removed.by_mod_9,
              removed.by_lookahead, removed.by_jumps, removed.by_exact_walk);
  return result;
}

}  // namespace quern::collatz
