package quern_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"quern.example/quern"
	pb "quern.example/quern/quernpb"
)

func refusal(delay time.Duration) error {
	retry := &errdetails.RetryInfo{RetryDelay: durationpb.New(delay)}
	return must(status.New(codes.ResourceExhausted, "busy").WithDetails(retry)).Err()
}

func TestRetries(t *testing.T) {
	outage, tooLarge := status.Error(codes.Unavailable, ""), status.Error(codes.ResourceExhausted, "")
	for _, test := range []struct {
		name     string
		keep     bool
		timeout  time.Duration
		failures []error
		attempts int
	}{
		{"a refusal and an outage", false, time.Hour, []error{refusal(time.Second), outage}, 3},
		{"an outage of a call that makes a handle", true, time.Hour, []error{refusal(time.Second), outage}, 2},
		{"what will never pass", false, time.Hour, []error{tooLarge}, 1},
		{"a delay past the retry period", false, time.Hour, []error{refusal(time.Minute)}, 1},
		{"a delay past the deadline", false, time.Second, []error{refusal(2 * time.Second)}, 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			attempts := 0
			// It answers in place of a daemon, so the client never connects.
			answer := func(context.Context, string, any, any, *grpc.ClientConn, grpc.UnaryInvoker, ...grpc.CallOption) error {
				if attempts++; attempts > len(test.failures) {
					return nil
				}
				return test.failures[attempts-1]
			}
			client := connect(t, "passthrough:nowhere", quern.WithDialOptions(grpc.WithUnaryInterceptor(answer)))
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), test.timeout)
				defer cancel()
				_, err := client.Step(ctx, &pb.StepRequest{KeepBoard: test.keep})
				if attempts != test.attempts || (err == nil) != (attempts > len(test.failures)) {
					t.Errorf("got %v after %d attempts, want %d", err, attempts, test.attempts)
				}
			})
		})
	}
}

func TestFreeOutlastsAnOutage(t *testing.T) {
	attempts := 0
	answer := func(context.Context, string, any, any, *grpc.ClientConn, grpc.UnaryInvoker, ...grpc.CallOption) error {
		if attempts++; attempts == 1 {
			return status.Error(codes.Unavailable, "")
		}
		return nil
	}
	client := connect(t, "passthrough:nowhere", quern.WithDialOptions(grpc.WithUnaryInterceptor(answer)))
	synctest.Test(t, func(t *testing.T) {
		if err := client.Free(t.Context(), "arrays/1"); err != nil || attempts != 2 {
			t.Errorf("got %v after %d attempts, want success after 2", err, attempts)
		}
	})
}
