package cluster

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster/internal/job"
	"github.com/weft-gpu/weft/cluster/plan"
)

// Exchanges and collective tasks run side by side, so their tags must never meet.
func exchangeTag(tag int) int   { return tag &^ 1 }
func collectiveTag(tag int) int { return tag | 1 }

// exchange packs a plan's sends into pinned memory, trades them for its receives in one host
// task, and unpacks those. That cannot deadlock: on each rank, it waits only for earlier plans.
func (e *executor) exchange(p *plan.Plan, tag int) error {
	sent, received := room(p.Sends...), room(p.Receives...)
	if e.staging.Len() < sent+received {
		e.staging.Free()
		var err error
		if e.staging, err = weft.AllocHost[byte](e.devices[0].Device, sent+received); err != nil {
			return fmt.Errorf("memory for messages: %w", err)
		}
	}
	out, in := e.staging.Slice(0, sent), e.staging.Slice(sent, sent+received)
	sends, receives := share(out, p.Sends), share(in, p.Receives)

	var ops []weft.Op
	for i, m := range p.Sends {
		for _, part := range m.Parts {
			ops = append(ops, copyBox(m.Buffer, sends[i], m.Box, e.stores[part.Store], part.Store.Box, part.Box))
		}
	}
	ops = append(ops, weft.Host(func(t *weft.Task) error {
		return e.job.Exchange(exchangeTag(tag), onHost(t, p.Sends, sends), onHost(t, p.Receives, receives))
	}, weft.Reads(out), weft.Writes(in)))
	for i, m := range p.Receives {
		for _, part := range m.Parts {
			ops = append(ops, copyBox(m.Buffer, e.stores[part.Store], part.Store.Box, receives[i], m.Box, part.Box))
		}
	}
	e.exchanges.Submit(ops...)
	return nil
}

// room is the bytes that messages take when each is aligned, which lets copies go in wide words.
func room(messages ...plan.Message) (bytes int) {
	const alignment = 64
	for _, m := range messages {
		bytes += (m.Bytes() + alignment - 1) / alignment * alignment
	}
	return bytes
}

// share gives each message a slice of memory.
func share(memory weft.Buffer[byte], messages []plan.Message) []weft.Buffer[byte] {
	shares, at := make([]weft.Buffer[byte], len(messages)), 0
	for i, m := range messages {
		shares[i], at = memory.Slice(at, at+m.Bytes()), at+room(m)
	}
	return shares
}

func onHost(t *weft.Task, messages []plan.Message, shares []weft.Buffer[byte]) []job.Message {
	list := make([]job.Message, len(messages))
	for i, m := range messages {
		list[i] = job.Message{Peer: m.Peer, Data: shares[i].In(t)}
	}
	return list
}
