package frozen

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"

	"github.com/coordinator/coordinator/internal/mirror"
)

// errUnsupported is a denial, since callers try again after most other errors.
var errUnsupported = fmt.Errorf("a copy in memory takes only plain reads: %w", rpctypes.ErrPermissionDenied)

type reader struct {
	pb.KVClient
	Store
	hidden func(key string) bool
}

// within goes through a range as etcd gives one: a single key if it has no end, and all from the key on if that is a zero byte.
func (r *reader) within(key, end []byte) iter.Seq[*mirror.Record] {
	first, last := string(key), cmp.Or(string(end), string(key)+"\x00")
	return func(yield func(*mirror.Record) bool) {
		r.records.AscendGreaterOrEqual(&mirror.Record{Key: first}, func(record *mirror.Record) bool {
			if record.Key >= last && last != "\x00" {
				return false
			}
			return r.hidden != nil && r.hidden(record.Key) || yield(record)
		})
	}
}

func (r *reader) Range(_ context.Context, request *pb.RangeRequest, _ ...grpc.CallOption) (*pb.RangeResponse, error) {
	filtered := request.MinModRevision|request.MaxModRevision|request.MinCreateRevision|request.MaxCreateRevision != 0
	if filtered || request.SortTarget != pb.RangeRequest_KEY || request.SortOrder == pb.RangeRequest_DESCEND || cmp.Or(request.Revision, r.revision) != r.revision {
		return nil, errUnsupported
	}
	response := &pb.RangeResponse{Header: &pb.ResponseHeader{Revision: r.revision}}
	for record := range r.within(request.Key, request.RangeEnd) {
		switch response.Count++; {
		case request.CountOnly:
		case request.Limit > 0 && response.Count > request.Limit:
			response.More = true
		default:
			kv := &mvccpb.KeyValue{Key: []byte(record.Key), CreateRevision: record.Created, ModRevision: record.Modified, Lease: int64(record.Lease)}
			if !request.KeysOnly {
				kv.Value = record.Value
			}
			response.Kvs = append(response.Kvs, kv)
		}
	}
	return response, nil
}

func (r *reader) Txn(ctx context.Context, request *pb.TxnRequest, _ ...grpc.CallOption) (*pb.TxnResponse, error) {
	response, ops := &pb.TxnResponse{Header: &pb.ResponseHeader{Revision: r.revision}, Succeeded: true}, request.Success
	for _, guard := range request.Compare {
		if guard.Target != pb.Compare_MOD {
			return nil, errUnsupported
		} else if !r.passes(guard) {
			response.Succeeded, ops = false, request.Failure
		}
	}
	for _, op := range ops {
		if op.GetRequestRange() == nil {
			return nil, errUnsupported
		}
		found, err := r.Range(ctx, op.GetRequestRange())
		if err != nil {
			return nil, err
		}
		response.Responses = append(response.Responses, &pb.ResponseOp{Response: &pb.ResponseOp_ResponseRange{ResponseRange: found}})
	}
	return response, nil
}

func (r *reader) passes(guard *pb.Compare) bool {
	holds := func(modified int64) bool {
		switch order := cmp.Compare(modified, guard.GetModRevision()); guard.Result {
		case pb.Compare_LESS:
			return order < 0
		case pb.Compare_GREATER:
			return order > 0
		default:
			return (order == 0) == (guard.Result == pb.Compare_EQUAL)
		}
	}
	empty := true
	for record := range r.within(guard.Key, guard.RangeEnd) {
		if empty = false; !holds(record.Modified) {
			return false
		}
	}
	return !empty || holds(0)
}
