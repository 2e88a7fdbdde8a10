// Package quern is a client of quernd, which serves phylogenetic likelihoods, Life, Collatz ranges,
// spreadsheet formulas and array algorithms.
//
// A [Client] has a method for each call, which takes and returns the messages of
// [quern.example/quern/quernpb]. It never changes a request. Long work can also [Run] with
// progress, or be given to [Submit] as a job that outlives its caller. Give the handles in a
// response, such as that of a kept board or array, to [Client.Adopt].
//
// # Files
//
// A file may have any size that the daemon takes. One of over 8 MiB is uploaded ahead of its
// request and freed afterwards, and the files in a response always hold their contents.
//
// # Retries
//
// A call that the daemon refuses for now is repeated after the delay that it asks for. One that
// finds the daemon unavailable is repeated unless it makes a handle, steps a resident board or
// deletes a job. Both stop five seconds after the first failure (see [WithRetryPeriod]) and before
// the context's deadline. A stream is repeated only until its first message.
//
// # Errors
//
// A call that fails returns an [*Error].
package quern
