package core

import "sync"

// scheduler is what all devices share. With one lock and one order of submissions, a
// copy between two devices is ordered, and carries errors, like any other op.
type scheduler struct {
	// mu guards what follows, all queues and lanes, committed submissions, and what
	// devices, storages and failures say it does. No call that waits for a device holds it.
	mu           sync.Mutex
	serial       uint64 // of the last submission committed
	allQueues    []*queue
	tasksPending int // host tasks that have been committed and have not ended
}

var theScheduler scheduler

// unlocked runs work without mu, which the caller holds.
func (s *scheduler) unlocked(work func()) {
	s.mu.Unlock()
	defer s.mu.Lock()
	work()
}

// oldestLive is the least serial that a node yet to be settled can have.
func (s *scheduler) oldestLive() uint64 {
	oldest := s.serial + 1
	for _, q := range s.allQueues {
		if q.live.len > 0 {
			oldest = min(oldest, q.live.at(0).serial)
		}
	}
	return oldest
}
