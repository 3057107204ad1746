package job

import (
	"encoding/binary"
	"runtime"
	"time"

	"github.com/weft-gpu/weft/cluster/internal/mpi"
)

// Message is bytes for or from another rank.
type Message struct {
	Peer int
	Data []byte
}

// Exchange sends and receives, and returns when MPI has done with all the data.
func (j *Job) Exchange(tag int, sends, receives []Message) error {
	var requests []*mpi.Request
	j.mu.Lock() // so that no receive comes between the probe and the receive in accept
	if j.Err() == nil {
		for _, m := range receives {
			requests = append(requests, j.data.Receive(m.Peer, tag, m.Data))
		}
		for _, m := range sends {
			requests = append(requests, j.data.Send(m.Peer, tag, m.Data))
		}
	}
	j.mu.Unlock()
	cancelled := false
	for p, next := newPacer(), 0; next < len(requests); {
		if ended, err := requests[next].Test(); ended {
			_ = j.Fail(err) // it is returned below
			next++
			continue
		}
		if j.Err() != nil && !cancelled {
			for _, r := range requests[min(next, len(receives)):len(receives)] {
				r.Cancel()
			}
			cancelled = true
		} else if j.overdue() {
			j.data.Abandon()
		}
		p.pause()
	}
	return j.Err()
}

// Barrier waits for all ranks. It is made of plain messages so that a failure can end it.
func (j *Job) Barrier(tag int) error {
	for distance := 1; distance < j.Size && j.Err() == nil; distance *= 2 {
		_ = j.Exchange(tag, []Message{{Peer: (j.Rank + distance) % j.Size}}, []Message{{Peer: (j.Rank + j.Size - distance) % j.Size}})
	}
	return j.Err()
}

// AllToAll sends out[r] to each rank r, and returns what each has sent to this one.
func (j *Job) AllToAll(tag int, out [][]byte) ([][]byte, error) {
	var sizesOut, sizesIn, sends, receives []Message
	for rank, data := range out {
		if rank != j.Rank {
			sizesOut = append(sizesOut, Message{rank, binary.LittleEndian.AppendUint64(nil, uint64(len(data)))})
			sizesIn, sends = append(sizesIn, Message{rank, make([]byte, 8)}), append(sends, Message{rank, data})
		}
	}
	if err := j.Exchange(tag, sizesOut, sizesIn); err != nil {
		return nil, err
	}
	in := make([][]byte, j.Size)
	in[j.Rank] = append([]byte{}, out[j.Rank]...)
	for _, m := range sizesIn {
		in[m.Peer] = make([]byte, binary.LittleEndian.Uint64(m.Data))
		receives = append(receives, Message{m.Peer, in[m.Peer]})
	}
	return in, j.Exchange(tag, sends, receives)
}

// pacer spaces out polls. MPI's own waits spin, which starves ranks that share cores.
type pacer struct{ start, idleSince, resumed time.Time }

const (
	spinTime = 100 * time.Microsecond
	maxPause = 2 * time.Millisecond
	// A poll that takes this long has moved data, and the next is likely to as well.
	busyPoll = 50 * time.Microsecond
)

func newPacer() *pacer {
	now := time.Now()
	return &pacer{now, now, now}
}

func (p *pacer) waited() time.Duration { return time.Since(p.start) }

// pause sleeps for a fraction of the time that nothing has happened.
func (p *pacer) pause() {
	now := time.Now()
	if now.Sub(p.resumed) > busyPoll {
		p.idleSince = now
	}
	if idle := now.Sub(p.idleSince); idle < spinTime {
		runtime.Gosched()
	} else {
		time.Sleep(min(idle/8, maxPause))
	}
	p.resumed = time.Now()
}
