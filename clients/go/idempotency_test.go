package quern

import (
	"os"
	"regexp"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"quern.example/quern/quernpb"
)

func TestIdempotencyAgreesWithTheCasesThatAllClientsShare(t *testing.T) {
	text, err := os.ReadFile("../../tests/clients/idempotency.txt")
	cases := regexp.MustCompile(`(?m)^(yes|no) +(\S+) (.*)$`).FindAllStringSubmatch(string(text), -1)
	if len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, words := range cases {
		kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(words[2]))
		if err != nil {
			t.Fatalf("%s: %v", words[0], err)
		}
		request := kind.New().Interface()
		if err := protojson.Unmarshal([]byte(words[3]), request); err != nil {
			t.Fatalf("%s: %v", words[0], err)
		}
		if isIdempotent(request) != (words[1] == "yes") {
			t.Errorf("wrong for: %s", words[0])
		}
	}
}

func TestANilRequestIsLikeAnEmptyOne(t *testing.T) {
	if !isIdempotent((*quernpb.StepRequest)(nil)) || isIdempotent((*quernpb.RunWithProgressRequest)(nil)) {
		t.Error("a nil request is not like an empty one")
	}
}
