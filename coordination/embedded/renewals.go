package embedded

import (
	"errors"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/lease"
	"google.golang.org/grpc"
)

// A renewalStream answers renewals itself while the member defragments. Leases are in memory, and etcd's own handler
// waits for the file only to put its revision in the header. With authentication on, the check of the user still waits.
type renewalStream struct {
	grpc.ServerStream
	door *door
}

func (s renewalStream) RecvMsg(message any) error {
	server := s.door.server
	for {
		err := s.ServerStream.RecvMsg(message)
		request, isRenewal := message.(*pb.LeaseKeepAliveRequest)
		if err != nil || !isRenewal || !s.door.defragmenting.Load() {
			return err
		}
		ttl, err := server.LeaseRenew(s.Context(), lease.LeaseID(request.ID))
		if errors.Is(err, lease.ErrLeaseNotFound) {
			ttl = 0
		} else if err != nil {
			return nil //nolint:nilerr // etcd's handler tries again, and reports it
		}
		header := &pb.ResponseHeader{ClusterId: uint64(server.Cluster().ID()), MemberId: uint64(server.MemberID()), RaftTerm: server.Term()}
		if err := s.SendMsg(&pb.LeaseKeepAliveResponse{Header: header, ID: request.ID, TTL: ttl}); err != nil {
			return err
		}
	}
}
