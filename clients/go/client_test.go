package quern_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"quern.example/quern"
	pb "quern.example/quern/quernpb"
)

var endless = quern.ScanWork(&pb.ScanRequest{Start: "2^71", End: "2^72"})

func checkRoundTrip[T quern.Element](t *testing.T, client *quern.Client, elements ...T) {
	t.Helper()
	handle := must(quern.UploadArray(t.Context(), client, elements))
	defer handle.Close()
	if got := must(quern.DownloadArray[T](t.Context(), client, handle.Name())); !slices.Equal(got, elements) {
		t.Errorf("%d elements of %T came back changed", len(elements), T(0))
	}
}

func TestEveryElementTypeComesBackAsItWent(t *testing.T) {
	_, client := startDaemon(t)
	checkRoundTrip[float64](t, client)
	checkRoundTrip[float32](t, client, -1.5, math.SmallestNonzeroFloat32)
	checkRoundTrip[int64](t, client, math.MinInt64)
	checkRoundTrip[uint64](t, client, math.MaxUint64)
	checkRoundTrip[uint32](t, client, math.MaxUint32)
	checkRoundTrip(t, client, slices.Repeat([]int32{-1, 2, 3}, 400_000)...)

	handle := must(quern.UploadArray(t.Context(), client, []uint64{1}))
	defer handle.Close()
	if _, err := quern.DownloadArray[int64](t.Context(), client, handle.Name()); err == nil {
		t.Error("unsigned integers were read as signed ones")
	}
}

func TestFetchedElementsAreExactInBothForms(t *testing.T) {
	_, client := startDaemon(t)
	for _, packed := range []bool{false, true} {
		response := must(client.RunSteps(t.Context(), &pb.RunStepsRequest{
			Inputs: map[string]*pb.Array{"x": quern.Array([]uint64{math.MaxUint64, 7})},
			Steps:  []string{"y = sort(x)"},
			Packed: packed,
		}))
		if got := must(quern.Elements[uint64](response.Arrays["y"])); !slices.Equal(got, []uint64{7, math.MaxUint64}) {
			t.Errorf("with packed %v, got %v", packed, got)
		}
	}
}

func TestColumnsThatTogetherPassAMessageGoAhead(t *testing.T) {
	_, client := startDaemon(t)
	doubles := quern.Array(slices.Repeat([]float64{2, 3}, 500_000)).Data
	table := new(pb.Table)
	for range 9 {
		table.Columns = append(table.Columns, &pb.Column{Packed: &pb.PackedCells{Doubles: quern.Data(doubles)}})
	}
	response := must(quern.Run(t.Context(), client, quern.EvaluateWork(&pb.EvaluateRequest{
		Input:        &pb.EvaluateRequest_Table{Table: table},
		Formulas:     []string{"Z2=I2"},
		OutputFormat: pb.ColumnFormat_COLUMN_FORMAT_PACKED,
	})))
	if !bytes.Equal(quern.Contents(response.Results[0].Packed.Doubles), doubles) {
		t.Error("the column came back changed")
	}
	if table.Columns[8].Packed.Doubles.GetHandle() != "" {
		t.Error("the caller's request was changed")
	}
}

func TestAForgottenHandleIsFreedAndADetachedOneIsNot(t *testing.T) {
	_, client := startDaemon(t)
	detached := must(client.UploadFile(t.Context(), []byte("one"))).Detach()
	forgotten := must(client.UploadFile(t.Context(), []byte("two"))).Name()
	var err error
	for err == nil {
		runtime.GC()
		_, err = client.DownloadFile(t.Context(), forgotten)
	}
	if !errors.Is(err, quern.ErrUnknownHandle) {
		t.Error(err)
	}
	if got := must(client.DownloadFile(t.Context(), detached)); string(got) != "one" {
		t.Errorf("got %q", got)
	}
}

func TestWaitOutlastsAKilledDaemon(t *testing.T) {
	d, client := startDaemon(t)
	job, first := must(quern.Submit(t.Context(), client, endless)), d.process
	_, err := job.Wait(t.Context(), quern.OnProgress(func(*pb.Progress) {
		if d.process == first {
			d.kill()
			d.start()
		} else {
			must(0, job.Cancel(t.Context()))
		}
	}))
	if status.Code(err) != codes.Canceled || errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the job's own cancellation", err)
	}

	var names []string
	for listed, err := range client.ListJobs(t.Context(), "state = CANCELLED") {
		names = append(names, must(listed, err).Name)
	}
	if !slices.Equal(names, []string{job.Name()}) {
		t.Errorf("listed %v", names)
	}
	must(0, job.Delete(t.Context()))
	if _, err := job.Status(t.Context()); !errors.Is(err, quern.ErrUnknownJob) {
		t.Errorf("after Delete, got %v", err)
	}
}

func TestAContextCancelsForegroundWork(t *testing.T) {
	_, client := startDaemon(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := quern.Run(ctx, client, endless, quern.OnProgress(func(*pb.Progress) { cancel() }))
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestATokenFileAsAnEditorSavesIt(t *testing.T) {
	token, tokens, mine := strings.Repeat("ab", 16), filepath.Join(t.TempDir(), "tokens"), filepath.Join(t.TempDir(), "mine")
	must(0, os.WriteFile(tokens, []byte("analyst "+token+"\n"), 0o600))
	must(0, os.WriteFile(mine, []byte("\uFEFF"+token+" \r\n"), 0o600))
	d, anonymous := startDaemon(t, "--token-file="+tokens)
	must(connect(t, d.address, quern.WithTokenFile(mine)).Ping(t.Context(), nil))
	if _, err := anonymous.Ping(t.Context(), nil); !errors.Is(err, quern.ErrMissingToken) {
		t.Error(err)
	}
	if _, err := quern.NewClient(quern.WithTokenFile(tokens)); err == nil {
		t.Error("a name before the token was accepted")
	}
}
