package quern

import (
	"context"
	"iter"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/grpc/status"

	"quern.example/quern/quernpb"
)

// A JobStatus describes a job at one moment.
type JobStatus struct {
	Name     string // For [JobNamed].
	Done     bool
	Err      error // An [*Error] if the job failed or was cancelled.
	Metadata *quernpb.JobMetadata
}

// ListJobs yields the caller's jobs, newest first. The filter is empty, "done = true",
// "done = false" or such as "state = RUNNING". An error ends the sequence.
func (c *Client) ListJobs(ctx context.Context, filter string) iter.Seq2[*JobStatus, error] {
	return func(yield func(*JobStatus, error) bool) {
		for token := ""; ; {
			request := &longrunningpb.ListOperationsRequest{Filter: filter, PageToken: token}
			page, err := unary(ctx, c, c.operations.ListOperations, request)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, operation := range page.GetOperations() {
				if job, err := statusOf(operation); !yield(job, err) || err != nil {
					return
				}
			}
			if token = page.GetNextPageToken(); token == "" {
				return
			}
		}
	}
}

func statusOf(operation *longrunningpb.Operation) (*JobStatus, error) {
	metadata := new(quernpb.JobMetadata)
	if err := operation.GetMetadata().UnmarshalTo(metadata); err != nil {
		return nil, protocolError("cannot read the metadata of %s: %v", operation.GetName(), err)
	}
	return &JobStatus{
		Name:     operation.GetName(),
		Done:     operation.GetDone(),
		Err:      failureOf(operation),
		Metadata: metadata,
	}, nil
}

func failureOf(operation *longrunningpb.Operation) error {
	if failure := operation.GetError(); failure != nil {
		return fromStatus(status.FromProto(failure))
	}
	return nil
}
