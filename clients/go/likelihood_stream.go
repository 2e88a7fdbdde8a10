package quern

import (
	"context"
	"fmt"
	"io"
	"iter"
	"sync"

	"google.golang.org/grpc/status"

	"quern.example/quern/quernpb"
)

// A BatchError is the failure of one batch of [Client.StreamLikelihoods], after which the stream
// goes on.
type BatchError struct {
	Index int // From 0.
	Err   *Error
}

// Error returns the failure and the batch's index.
func (e *BatchError) Error() string { return fmt.Sprintf("%v (in batch %d)", e.Err, e.Index) }

// Unwrap returns e.Err.
func (e *BatchError) Unwrap() error { return e.Err }

// StreamLikelihoods sends batches without waiting for answers, and yields the outcome of each in
// order: a response or a [*BatchError]. Any other error ends the sequence. Since batches can be
// read only once, neither they nor the stream are retried.
//
// Another goroutine ranges over batches, so a batch may wait for the answers to earlier ones.
// If the sequence ends early, it does not wait for that goroutine, which stops at its next batch.
func (c *Client) StreamLikelihoods(
	ctx context.Context, batches iter.Seq[*quernpb.ComputeLikelihoodRequest],
) iter.Seq2[*quernpb.ComputeLikelihoodResponse, error] {
	return func(yield func(*quernpb.ComputeLikelihoodResponse, error) bool) {
		s := &batchStream{client: c}
		defer s.discardAll(ctx)
		streamCtx, cancel := context.WithCancel(ctx)
		defer cancel()

		var err error
		if s.messages, err = c.likelihoods.StreamLikelihoods(streamCtx); err != nil {
			yield(nil, fromRPC(ctx, err))
			return
		}
		// A batch that cannot be sent ends the stream in its turn, after the answers before it.
		sendErr := make(chan error, 1)
		go func() {
			sendErr <- s.send(streamCtx, batches)
			_ = s.messages.CloseSend() // It never fails.
		}()

		for index := 0; ; index++ {
			response, err := s.messages.Recv()
			if err == io.EOF {
				select {
				case err = <-sendErr:
				default:
					err = protocolError("the daemon ended the stream after %d batches", index)
				}
				if err == nil {
					return
				}
			}
			if err != nil {
				yield(nil, fromRPC(ctx, err))
				return
			}
			s.discard(ctx, index)
			if failure := response.GetError(); failure != nil {
				err = &BatchError{Index: index, Err: fromStatus(status.FromProto(failure))}
			}
			if !yield(response.GetBatch(), err) {
				return
			}
		}
	}
}

type batchStream struct {
	client   *Client
	messages quernpb.LikelihoodService_StreamLikelihoodsClient
	uploads  sync.Map // The handles of each unanswered batch's large files, by its index.
}

func (s *batchStream) send(ctx context.Context, batches iter.Seq[*quernpb.ComputeLikelihoodRequest]) error {
	index := 0
	for batch := range batches {
		batch, uploads, err := uploadLargeFiles(ctx, s.client, batch)
		if err != nil {
			return err
		}
		if len(uploads) > 0 {
			s.uploads.Store(index, uploads)
		}
		if ctx.Err() != nil { // The receiver may have left before it could see these uploads.
			s.discard(ctx, index)
			return fromContext(ctx)
		}
		if err := s.messages.Send(&quernpb.StreamLikelihoodsRequest{Batch: batch}); err != nil {
			return err
		}
		index++
	}
	return nil
}

func (s *batchStream) discard(ctx context.Context, index int) {
	if uploads, ok := s.uploads.LoadAndDelete(index); ok {
		s.client.discard(ctx, uploads.([]string)...)
	}
}

func (s *batchStream) discardAll(ctx context.Context) {
	for index := range s.uploads.Range {
		s.discard(ctx, index.(int))
	}
}
