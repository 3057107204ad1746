package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft-gpu/weft"
)

type failure struct {
	err   error
	at    time.Time
	syncs int // that the failed rank had passed
}

// Err is the first failure that this rank has heard of, or nil.
func (j *Job) Err() error {
	if f := j.failure.Load(); f != nil {
		return f.err
	}
	return nil
}

// Fail ends the job on all ranks, unless err is nil. It returns Err.
func (j *Job) Fail(err error) error {
	if err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.fail(err)
	}
	return j.Err()
}

// fail needs mu.
func (j *Job) fail(err error) {
	if err == nil || j.Err() != nil {
		return
	}
	if j.Size > 1 {
		err = fmt.Errorf("rank %d: %w", j.Rank, err)
	}
	err = fmt.Errorf("cluster: %w", err)
	if j.adopt(err, j.syncs); j.leaving {
		return
	}
	n := notice{Text: err.Error(), Syncs: j.syncs, Sentinel: slices.IndexFunc(sentinels, func(s error) bool { return errors.Is(err, s) })}
	errors.As(err, &n.Fault)
	for rank := range j.Size {
		if rank != j.Rank {
			j.tell(rank, noticeTag, n)
		}
	}
}

func (j *Job) adopt(err error, syncs int) {
	j.failure.CompareAndSwap(nil, &failure{err, time.Now(), syncs})
}

var sentinels = []error{weft.ErrOutOfMemory, weft.ErrDeviceLost, weft.ErrFreed, weft.ErrClosed}

// notice is another rank's error, with what errors.As and errors.Is need.
type notice struct {
	Text     string
	Syncs    int
	Fault    *weft.Fault
	Sentinel int // an index, or -1
}

func (n notice) Error() string { return n.Text }

func (n notice) Unwrap() error {
	switch {
	case n.Fault != nil:
		return n.Fault
	case n.Sentinel >= 0 && n.Sentinel < len(sentinels):
		return sentinels[n.Sentinel]
	}
	return nil
}

func (j *Job) hearNotice(data []byte) error {
	var n notice
	err := json.Unmarshal(data, &n)
	if err == nil {
		j.adopt(n, n.Syncs)
	}
	return err
}
