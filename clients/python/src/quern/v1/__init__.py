"""The messages of proto/quern/v1, as protoc generates them."""
