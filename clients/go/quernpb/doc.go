// Package quernpb holds the messages and gRPC stubs that are generated from proto/quern/v1.
// Their comments are the reference of the API.
package quernpb
