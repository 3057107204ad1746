package job

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/weft-gpu/weft/cluster/internal/mpi"
)

// The ranks form a ring. Each sends the next its new submissions, or now and then an empty
// list to show that it lives. A notice of failure goes straight to all.
const (
	beatTag = iota
	noticeTag
	unwanted // stands for any tag of the data, after a failure
)

const tick = 10 * time.Millisecond

// watch is the state of the control messages. Job.mu guards it.
type watch struct {
	sending   []*mpi.Request
	receiving []incoming
	told      time.Time     // the next rank
	silence   time.Duration // of the one before
	leaving   bool          // so nothing more may be sent
}

type incoming struct {
	*mpi.Request
	tag  int
	data []byte
}

func (j *Job) before() int { return (j.Rank + j.Size - 1) % j.Size }

func (j *Job) keepWatch() {
	defer close(j.stopped)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for j.Size > 1 {
		select {
		case <-j.stop:
			return
		case <-ticker.C:
		}
		j.mu.Lock()
		// Ticks are counted, not timed, so that a job can be suspended as a whole.
		if j.silence += tick; j.silence > j.patience {
			j.fail(fmt.Errorf("rank %d has been silent for %v", j.before(), j.patience))
		}
		j.converse()
		j.mu.Unlock()
	}
}

// converse needs mu.
func (j *Job) converse() {
	if j.Err() == nil && (len(j.untold) > 0 || time.Since(j.told) > j.patience/8) {
		j.tell((j.Rank+1)%j.Size, beatTag, j.untold)
		j.untold, j.told = j.untold[:0], time.Now()
	}
	j.listen()
}

func (j *Job) tell(rank, tag int, message any) {
	data, _ := json.Marshal(message) // of numbers and strings, so it cannot fail
	j.sending = append(j.sending, j.control.Deliver(rank, tag, data))
}

// listen needs mu.
func (j *Job) listen() {
	err := j.accept(j.control)
	if j.Err() != nil {
		// A send cannot be cancelled, so taking it is the only way to let its rank go on.
		err = cmp.Or(err, j.accept(j.data))
	}
	j.sending = slices.DeleteFunc(j.sending, func(r *mpi.Request) bool {
		ended, sendErr := r.Test()
		err = cmp.Or(err, sendErr)
		return ended
	})
	inOrder := true
	j.receiving = slices.DeleteFunc(j.receiving, func(m incoming) bool {
		ended, receiveErr := m.Test()
		switch {
		case receiveErr != nil:
			err = cmp.Or(err, receiveErr)
		case m.tag == beatTag && (!ended || !inOrder):
			inOrder, ended = false, false
		case m.tag == beatTag:
			j.silence, err = 0, cmp.Or(err, j.hearEntries(m.data))
		case m.tag == noticeTag && ended:
			err = cmp.Or(err, j.hearNotice(m.data))
		}
		return ended
	})
	j.fail(cmp.Or(err, j.compare()))
}

// accept begins to receive all that is waiting.
func (j *Job) accept(comm *mpi.Comm) error {
	for {
		e, found, err := comm.Probe()
		if !found {
			return err
		}
		m := incoming{tag: e.Tag, data: make([]byte, e.Size)}
		if m.Request = comm.Receive(e.From, e.Tag, m.data); comm == j.data {
			m.tag = unwanted
		}
		j.receiving = append(j.receiving, m)
	}
}
