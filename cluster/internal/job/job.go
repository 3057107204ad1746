// Package job keeps a cluster's ranks together: it moves their messages, checks that they
// submit the same work, and ends them all when one fails or falls silent.
//
// Every wait polls, and can be given up, so nothing here blocks inside MPI.
package job

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft-gpu/weft/cluster/internal/mpi"
)

// Job is this process's part in one. It is safe for concurrent use.
type Job struct {
	mpi.Place

	data, control *mpi.Comm // nil without MPI
	patience      time.Duration
	failure       atomic.Pointer[failure]
	stop, stopped chan struct{}

	mu sync.Mutex
	watch
	ledger
}

// Alone returns a job of one rank, which needs no MPI.
func Alone() *Job { return &Job{Place: mpi.Place{Size: 1}} }

// Join waits for all the ranks that the launcher has started. One that is later silent for
// as long as patience is taken for dead.
func Join(patience time.Duration) (_ *Job, err error) {
	j := &Job{patience: patience, stop: make(chan struct{}), stopped: make(chan struct{})}
	if j.data, err = mpi.Open(); err != nil {
		return nil, err
	}
	if j.control, err = mpi.Open(); err != nil {
		return nil, err
	}
	j.Place = j.data.Place
	go j.keepWatch()
	return j, nil
}

// maxGrace bounds how long a failed job waits for its ranks to wind up.
const maxGrace = 10 * time.Second

// Close leaves the job, once nothing else uses j. It returns the job's error.
func (j *Job) Close() error {
	if j.data == nil {
		return j.Err()
	}
	close(j.stop)
	<-j.stopped
	// When a rank's last control message has been taken it enters the barrier, so at the
	// barrier's end none is left.
	var barrier *mpi.Request
	var err error
	for p := newPacer(); ; p.pause() {
		j.mu.Lock()
		j.listen()
		quiet := len(j.sending)+len(j.receiving) == 0
		if quiet && barrier == nil {
			barrier, j.leaving = j.control.Barrier(), true
		}
		j.mu.Unlock()
		ended := false
		if barrier != nil {
			ended, err = barrier.Test()
		}
		if ended && quiet {
			break
		} else if j.overdue() || p.waited() > j.patience {
			j.data.Abandon()
		}
	}
	err = errors.Join(err, j.control.Close(), j.data.Close())
	return cmp.Or(j.Err(), err)
}

// overdue tells whether the job has failed, and has had long enough to wind up.
func (j *Job) overdue() bool {
	f := j.failure.Load()
	return f != nil && time.Since(f.at) > min(j.patience, maxGrace)
}
