package quern

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = time.Second
)

// A retrier paces the attempts of one call.
type retrier struct {
	period     time.Duration // Counted from the first failure, since a call may have run for long.
	idempotent func() bool   // Whether an outage may be retried. A refusal always may.

	end   time.Time
	pause time.Duration
}

// retrierFor returns the retrier for a request, whose method says whether it is idempotent.
func (c *Client) retrierFor(request proto.Message) retrier {
	return retrier{period: c.retryPeriod, idempotent: func() bool { return isIdempotent(request) }}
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
	isRetryable := ok && (e.RetryDelay > 0 || e.Code == codes.Unavailable && r.idempotent())
	if !isRetryable {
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
