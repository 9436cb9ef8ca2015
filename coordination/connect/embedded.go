package connect

import "google.golang.org/grpc/metadata"

// EmbeddedHeader comes with a coordinator's own etcd's answers about its members and its size.
// An etcd that does not send it is somebody else's to look after.
const EmbeddedHeader = "coordinator-embedded"

// IsEmbedded reads the header of such an answer.
func IsEmbedded(header metadata.MD) bool { return len(header.Get(EmbeddedHeader)) > 0 }
