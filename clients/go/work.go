package quern

import (
	"google.golang.org/protobuf/proto"

	"quern.example/quern/quernpb"
)

// Work is a request that can take long, for [Run] or [Submit]. Its response has the type R.
type Work[R proto.Message] struct{ message *quernpb.Work }

// ComputeLikelihoodWork returns the work of [Client.ComputeLikelihood].
func ComputeLikelihoodWork(request *quernpb.ComputeLikelihoodRequest) Work[*quernpb.ComputeLikelihoodResponse] {
	return Work[*quernpb.ComputeLikelihoodResponse]{&quernpb.Work{
		Request: &quernpb.Work_ComputeLikelihood{ComputeLikelihood: request},
	}}
}

// StepWork returns the work of [Client.Step].
func StepWork(request *quernpb.StepRequest) Work[*quernpb.StepResponse] {
	return Work[*quernpb.StepResponse]{&quernpb.Work{
		Request: &quernpb.Work_Step{Step: request},
	}}
}

// StepBatchWork returns the work of [Client.StepBatch].
func StepBatchWork(request *quernpb.StepBatchRequest) Work[*quernpb.StepBatchResponse] {
	return Work[*quernpb.StepBatchResponse]{&quernpb.Work{
		Request: &quernpb.Work_StepBatch{StepBatch: request},
	}}
}

// VerifyWork returns the work of [Client.Verify].
func VerifyWork(request *quernpb.VerifyRequest) Work[*quernpb.VerifyResponse] {
	return Work[*quernpb.VerifyResponse]{&quernpb.Work{
		Request: &quernpb.Work_Verify{Verify: request},
	}}
}

// ScanWork returns the work of [Client.Scan].
func ScanWork(request *quernpb.ScanRequest) Work[*quernpb.ScanResponse] {
	return Work[*quernpb.ScanResponse]{&quernpb.Work{
		Request: &quernpb.Work_Scan{Scan: request},
	}}
}

// ComputeChecksumWork returns the work of [Client.ComputeChecksum].
func ComputeChecksumWork(request *quernpb.ComputeChecksumRequest) Work[*quernpb.ComputeChecksumResponse] {
	return Work[*quernpb.ComputeChecksumResponse]{&quernpb.Work{
		Request: &quernpb.Work_ComputeChecksum{ComputeChecksum: request},
	}}
}

// EvaluateWork returns the work of [Client.Evaluate].
func EvaluateWork(request *quernpb.EvaluateRequest) Work[*quernpb.EvaluateResponse] {
	return Work[*quernpb.EvaluateResponse]{&quernpb.Work{
		Request: &quernpb.Work_Evaluate{Evaluate: request},
	}}
}

// RecalculateWork returns the work of [Client.Recalculate].
func RecalculateWork(request *quernpb.RecalculateRequest) Work[*quernpb.RecalculateResponse] {
	return Work[*quernpb.RecalculateResponse]{&quernpb.Work{
		Request: &quernpb.Work_Recalculate{Recalculate: request},
	}}
}

// RunStepsWork returns the work of [Client.RunSteps].
func RunStepsWork(request *quernpb.RunStepsRequest) Work[*quernpb.RunStepsResponse] {
	return Work[*quernpb.RunStepsResponse]{&quernpb.Work{
		Request: &quernpb.Work_RunSteps{RunSteps: request},
	}}
}
