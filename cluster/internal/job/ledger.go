package job

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// ledger is the submissions that have yet to be compared with those of the rank before.
// Job.mu guards it.
type ledger struct {
	own, theirs []entry
	untold      []entry // to the next rank
	agreed      int
	syncs       int    // calls of Sync that have succeeded
	history     uint64 // a hash of all its own
}

type entry struct {
	Text   string
	Digest uint64
}

// maxLead is how far a rank may run ahead of the one before.
const maxLead = 4096

// Note records a submission, which every rank must make alike. It returns the tag for the
// submission's messages, which is unlikely to match any of a rank that has gone astray.
func (j *Job) Note(text string, digest uint64) (tag int, err error) {
	if j.Size == 1 {
		return 0, j.Err()
	}
	j.mu.Lock()
	j.own, j.untold = append(j.own, entry{text, digest}), append(j.untold, entry{text, digest})
	j.history = (j.history + digest + 1) * 0x9e3779b97f4a7c15
	tag, lead := int(j.history>>49), len(j.own) // 15 bits, which every library allows
	j.mu.Unlock()
	if lead > maxLead {
		return tag, j.agree(maxLead / 2)
	}
	return tag, j.Err()
}

// Sync waits for all ranks, which have made the same submissions if it succeeds. A rank that
// fails afterwards does not make it fail on those that are slower to leave it.
func (j *Job) Sync(tag int) error {
	err := cmp.Or(j.agree(0), j.Barrier(tag))
	j.mu.Lock()
	defer j.mu.Unlock()
	if err != nil && j.failure.Load().syncs <= j.syncs {
		return err
	}
	j.syncs++
	return nil
}

// agree waits until the rank before has made the same submissions, but for the last few.
func (j *Job) agree(few int) error {
	for p := newPacer(); j.Size > 1 && j.Err() == nil; p.pause() {
		j.mu.Lock()
		j.converse()
		lead := len(j.own)
		j.mu.Unlock()
		if lead <= few {
			break
		}
	}
	return j.Err()
}

func (j *Job) hearEntries(data []byte) error {
	var entries []entry
	err := json.Unmarshal(data, &entries)
	j.theirs = append(j.theirs, entries...)
	return err
}

func (j *Job) compare() error {
	for ; len(j.own) > 0 && len(j.theirs) > 0; j.own, j.theirs, j.agreed = j.own[1:], j.theirs[1:], j.agreed+1 {
		own, theirs := j.own[0], j.theirs[0]
		if own.Digest == theirs.Digest {
			continue
		}
		if own.Text == theirs.Text {
			theirs.Text = "the same with other arguments"
		}
		return fmt.Errorf("the ranks' submissions differ: number %d is %s here, but on rank %d it is %s", j.agreed, own.Text, j.before(), theirs.Text)
	}
	return nil
}
