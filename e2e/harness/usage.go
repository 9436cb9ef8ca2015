package harness

import (
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

// What a running process uses is read from /proc, and so needs Linux.

// PeakMemory is the most bytes that it has had resident.
// The figure that comes with an exit status will not do, as it starts from that of the parent.
func (p *Process) PeakMemory() int {
	p.tb.Helper()
	status, err := inProc(p, procfs.Proc.NewStatus)
	require.NoError(p.tb, err)
	return int(status.VmHWM)
}

// Memory is the bytes that it has resident, without the files that it has mapped.
func (p *Process) Memory() (int, error) {
	status, err := inProc(p, procfs.Proc.NewStatus)
	return int(status.RssAnon), err
}

// CPUTime is what it has used so far, to 10 ms.
func (p *Process) CPUTime() time.Duration {
	p.tb.Helper()
	stat, err := inProc(p, procfs.Proc.Stat)
	require.NoError(p.tb, err)
	return time.Duration(stat.CPUTime() * float64(time.Second))
}

func inProc[T any](p *Process, read func(procfs.Proc) (T, error)) (found T, _ error) {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return found, err
	}
	return read(proc)
}
