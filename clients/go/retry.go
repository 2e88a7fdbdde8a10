package quern

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"quern.example/quern/quernpb"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = time.Second
)

// isRepeatable reports whether a request may be sent again when the daemon may have carried it out.
func isRepeatable(request proto.Message) bool {
	switch r := request.(type) {
	case *quernpb.CreateAlignmentRequest:
		return false
	case *longrunningpb.DeleteOperationRequest: // The second would not find the job.
		return false
	case *quernpb.StepRequest:
		return r.GetBoardHandle() == "" && !r.GetKeepBoard()
	case *quernpb.EvaluateRequest:
		return !r.GetKeep() && r.GetOutputFormat() != quernpb.ColumnFormat_COLUMN_FORMAT_RESIDENT
	case *quernpb.RunStepsRequest:
		return len(r.GetKeep()) == 0
	case *quernpb.StreamStepsRequest:
		return isRepeatable(r.GetStep())
	case *quernpb.RunWithProgressRequest:
		work := r.GetWork()
		return isRepeatable(work.GetStep()) && isRepeatable(work.GetEvaluate()) && isRepeatable(work.GetRunSteps())
	}
	return true
}

// A retrier paces the attempts of one call.
type retrier struct {
	period     time.Duration // Counted from the first failure, since a call may have run for long.
	repeatable bool          // Whether outages are retried, as refusals always are.

	end   time.Time
	pause time.Duration
}

// do calls attempt until it succeeds or its failure is final.
func (r retrier) do(ctx context.Context, attempt func() error) error {
	for {
		err := fromRPC(ctx, attempt())
		if err == nil {
			return nil
		}
		if err := r.wait(ctx, err); err != nil {
			return err
		}
	}
}

// wait returns nil when it is time for another attempt, and otherwise the call's error.
func (r *retrier) wait(ctx context.Context, failure error) error {
	e, ok := errors.AsType[*Error](failure)
	mayPass := ok && (e.RetryDelay > 0 || r.repeatable && e.Code == codes.Unavailable)
	if !mayPass {
		return failure
	}
	if r.end.IsZero() {
		r.end = time.Now().Add(r.period)
	}
	r.pause = min(max(2*r.pause, firstPause), longestPause)
	// Clients that failed together should not come back together.
	delay := max(e.RetryDelay, r.pause) + rand.N(r.pause/2)
	next := time.Now().Add(delay)
	if deadline, ok := ctx.Deadline(); next.After(r.end) || ok && !next.Before(deadline) {
		return failure
	}
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return fromContext(ctx)
	}
}
