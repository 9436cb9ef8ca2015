package connect

// EmbeddedHeader comes with a coordinator's own etcd's answers about its members and its size.
// An etcd that does not send it is somebody else's to look after.
const EmbeddedHeader = "coordinator-embedded"
