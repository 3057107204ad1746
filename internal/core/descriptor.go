package core

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/driver"
)

// DescriptorStats counts a device's cache of descriptor sets.
type DescriptorStats struct {
	Size         int
	Hits, Misses int64
}

// maxSets bounds a cache that ever new slices of one buffer would otherwise fill.
const maxSets = 1 << 14

// descriptorCache finds sets by layout and by storage, never by the driver's handles or
// addresses, which a freed buffer passes on to the next.
type descriptorCache struct {
	driver driver.Foreign

	mu           sync.Mutex
	sets         map[string]*descriptorSet
	byStorage    map[*storage]map[*descriptorSet]struct{}
	hits, misses int64
}

// descriptorSet outlives its place in the cache for as long as submissions hold it.
type descriptorSet struct {
	cache  *descriptorCache
	handle driver.Set
	key    string
	stores []*storage // kept alive, because the key names them by address
	users  atomic.Int64
}

// take returns a set with one more user. The caller is a user of the storages.
func (c *descriptorCache) take(layout []driver.Slot, layoutKey string, bound []extent) (*descriptorSet, error) {
	key := append(make([]byte, 0, 256), layoutKey...)
	for _, e := range bound {
		key = appendWords(appendIdentity(key, e.store), e.Offset, e.Size)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if set := c.sets[string(key)]; set != nil {
		c.hits++
		set.users.Add(1)
		return set, nil
	}
	c.misses++
	set := &descriptorSet{cache: c, key: string(key)}
	var regions []driver.Region
	for _, e := range bound {
		regions, set.stores = append(regions, e.Region), append(set.stores, e.store)
	}
	var err error
	if set.handle, err = c.driver.NewSet(layout, regions); err != nil {
		return nil, err
	}
	set.users.Add(1)
	// A storage that was freed meanwhile has had its drop already.
	if !slices.ContainsFunc(set.stores, func(s *storage) bool { return s.state.Load()&freedFlag != 0 }) {
		c.add(set)
	}
	return set, nil
}

func (c *descriptorCache) add(set *descriptorSet) {
	if c.sets == nil {
		c.sets, c.byStorage = map[string]*descriptorSet{}, map[*storage]map[*descriptorSet]struct{}{}
	}
	for _, victim := range c.sets {
		if len(c.sets) < maxSets {
			break
		}
		c.remove(victim)
	}
	set.users.Add(1)
	c.sets[set.key] = set
	for _, s := range set.stores {
		if c.byStorage[s] == nil {
			c.byStorage[s] = map[*descriptorSet]struct{}{}
		}
		c.byStorage[s][set] = struct{}{}
	}
}

func (c *descriptorCache) remove(set *descriptorSet) {
	delete(c.sets, set.key)
	for _, s := range set.stores {
		if delete(c.byStorage[s], set); len(c.byStorage[s]) == 0 {
			delete(c.byStorage, s)
		}
	}
	set.release()
}

func (set *descriptorSet) release() {
	if set.users.Add(-1) == 0 {
		set.cache.driver.FreeSet(set.handle)
	}
}

// drop removes the sets that name a storage, which has been freed.
func (c *descriptorCache) drop(s *storage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for set := range c.byStorage[s] {
		c.remove(set)
	}
}

func (c *descriptorCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, set := range c.sets {
		c.remove(set)
	}
}

// ClearDescriptors empties the cache, and keeps its counts.
func (d *Device) ClearDescriptors() {
	if d != nil {
		d.foreign.sets.clear()
	}
}

// DescriptorStats counts since d was opened.
func (d *Device) DescriptorStats() DescriptorStats {
	if d == nil {
		return DescriptorStats{}
	}
	c := &d.foreign.sets
	c.mu.Lock()
	defer c.mu.Unlock()
	return DescriptorStats{len(c.sets), c.hits, c.misses}
}
