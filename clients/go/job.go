package quern

import (
	"context"
	"crypto/rand"
	"io"
	"sync/atomic"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/protobuf/proto"

	"quern.example/quern/quernpb"
)

// longestOutage is how long a daemon may take to restart while its job is waited for.
const longestOutage = 5 * time.Minute

// A Job is work that goes on without its caller and survives the daemon's death. Its response has
// the type R. It is safe for concurrent use.
type Job[R proto.Message] struct {
	client *Client
	name   string
	seen   atomic.Bool // Until the daemon has shown the job, an outage may be a wrong address.
}

// A SubmitOption configures [Submit].
type SubmitOption func(*submitSettings)

type submitSettings struct{ requestID string }

// WithRequestID makes Submit return the job that has this id, if there is one, so that a program
// may be run again. The id has at most 128 bytes, and is random by default.
func WithRequestID(id string) SubmitOption {
	return func(s *submitSettings) { s.requestID = id }
}

// Submit starts a job. Once it returns, the daemon has stored the work and the data behind its
// handles.
func Submit[R proto.Message](ctx context.Context, c *Client, work Work[R], options ...SubmitOption) (*Job[R], error) {
	var s submitSettings
	for _, option := range options {
		option(&s)
	}
	if s.requestID == "" {
		s.requestID = rand.Text()
	}
	request := &quernpb.SubmitJobRequest{Work: work.message, RequestId: s.requestID}
	operation, err := unary(ctx, c, c.jobs.SubmitJob, request)
	if err != nil {
		return nil, err
	}
	job := JobNamed[R](c, operation.GetName())
	job.seen.Store(true)
	return job, nil
}

// JobNamed refers to an earlier job, without making a call. For work of any kind, R is
// [proto.Message].
func JobNamed[R proto.Message](c *Client, name string) *Job[R] {
	return &Job[R]{client: c, name: name}
}

// Name returns what the daemon calls the job, such as "operations/9f86d081".
func (j *Job[R]) Name() string { return j.name }

// Status returns the job's state and progress.
func (j *Job[R]) Status(ctx context.Context) (*JobStatus, error) {
	request := &longrunningpb.GetOperationRequest{Name: j.name}
	operation, err := unary(ctx, j.client, j.client.operations.GetOperation, request)
	if err != nil {
		return nil, err
	}
	j.seen.Store(true)
	return statusOf(operation)
}

// Cancel stops the job. When it returns, the job is done: cancelled, unless it had already ended.
func (j *Job[R]) Cancel(ctx context.Context) error {
	request := &longrunningpb.CancelOperationRequest{Name: j.name}
	_, err := unary(ctx, j.client, j.client.operations.CancelOperation, request)
	return err
}

// Delete forgets a job that is done, with the handles in its response. For any other, it fails with
// [ErrJobNotDone].
func (j *Job[R]) Delete(ctx context.Context) error {
	request := &longrunningpb.DeleteOperationRequest{Name: j.name}
	_, err := unary(ctx, j.client, j.client.operations.DeleteOperation, request)
	return err
}

// Wait returns the job's response or its error. Once the daemon has shown the job, Wait outlasts
// outages of up to five minutes each, whatever the retry period. If ctx ends, the job goes on.
func (j *Job[R]) Wait(ctx context.Context, options ...WaitOption) (R, error) {
	var response R
	s := newWaitSettings(options)
	retries := j.retrier()
	for {
		operation, err := j.watch(ctx, func(status *JobStatus) {
			j.seen.Store(true)
			retries = j.retrier()
			if !status.Done {
				s.report(status.Metadata.GetProgress())
			}
		})
		if err != nil {
			if err := retries.wait(ctx, fromRPC(ctx, err)); err != nil {
				return response, err
			}
			continue
		}
		if err := failureOf(operation); err != nil {
			return response, err
		}
		// The response's files last as long as the job, so they too can be waited for.
		err = retries.do(ctx, func() (err error) {
			response, err = unpackResponse[R](ctx, j.client, operation.GetResponse())
			return err
		})
		return response, err
	}
}

func (j *Job[R]) retrier() retrier {
	r := j.client.retrierFor(&quernpb.WatchJobRequest{})
	if j.seen.Load() {
		r.period = max(longestOutage, r.period)
	}
	return r
}

// watch follows the job on one stream, and returns it when it is done.
func (j *Job[R]) watch(ctx context.Context, observe func(*JobStatus)) (*longrunningpb.Operation, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	updates, err := j.client.jobs.WatchJob(ctx, &quernpb.WatchJobRequest{Name: j.name})
	if err != nil {
		return nil, err
	}
	for {
		operation, err := updates.Recv()
		if err == io.EOF {
			return nil, protocolError("the daemon stopped reporting on %s before it was done", j.name)
		}
		if err != nil {
			return nil, err
		}
		status, err := statusOf(operation)
		if err != nil {
			return nil, err
		}
		observe(status)
		if status.Done {
			_, _ = updates.Recv() // Lets the call end, so that the daemon does not log it as cancelled.
			return operation, nil
		}
	}
}
