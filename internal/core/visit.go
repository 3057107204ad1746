package core

import (
	"fmt"
	"slices"
	"sync"
)

// A submission that copies to or from another device visits it. Its nodes for that
// device go on the device's bridge, and a last node on the host waits for them.

// bridge is a device's queue for other devices' submissions.
type bridge struct {
	opening sync.Mutex
	queue   *queue
}

// visit holds off the closing of d, unless it is s's own device, until the release.
func (s *submission) visit(d *Device) error {
	if d == s.device || slices.Contains(s.visited, d) {
		return nil
	}
	err := d.enter()
	if err == nil {
		if err = d.openBridge(); err == nil {
			s.visited = append(s.visited, d)
			return nil
		}
		d.leave()
	}
	return fmt.Errorf("%s: %w", d.config.Name, err)
}

func (d *Device) openBridge() (err error) {
	d.bridge.opening.Lock()
	defer d.bridge.opening.Unlock()
	if d.bridge.queue == nil {
		d.bridge.queue, err = d.newQueue(" (other devices)")
	}
	return err
}

func (s *submission) endVisits() {
	for _, d := range s.visited {
		d.leave()
	}
	s.visited = nil
}

// useAnywhere is use for a buffer of any device.
func (s *submission) useAnywhere(sp span) (extent, error) {
	if sp.owner == nil {
		return extent{}, errZeroBuffer
	}
	if err := s.visit(sp.owner.device); err != nil {
		return extent{}, err
	}
	return sp.extent(), s.hold(sp.owner)
}

// on plans for d, which s is visiting or belongs to.
func (s *submission) on(d *Device, plan func() error) error {
	defer func(home *Device) { s.device = home }(s.device)
	s.device = d
	return plan()
}

// homecoming is the host work that ends a submission which visits.
type homecoming struct{}

func (homecoming) label() string { return "wait for other devices" }
func (homecoming) run() error    { return nil }
