package vulkan

import (
	"errors"
	"time"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// clock times a submission's commands, with a reading before them and one after each.
type clock struct {
	pool  vk.QueryPool
	ticks []uint64        // as many as the pool holds
	ends  []time.Duration // nil unless the submission is timed
}

func (c *clock) prepare(d *device, ends []time.Duration) error {
	c.ends = ends
	switch {
	case ends == nil || len(ends) < len(c.ticks):
		return nil
	case d.physical.families[d.family].TimestampValidBits == 0:
		return errors.New("the device has no timestamps to profile with")
	}
	c.destroy(d)
	var pool vk.QueryPool
	count := 2 * len(ends)
	err := vk.CreateQueryPool(d.handle, &vk.QueryPoolCreateInfo{
		SType: vk.StructureTypeQueryPoolCreateInfo, QueryType: vk.QueryTypeTimestamp, QueryCount: uint32(count),
	}, nil, &pool)
	if err == nil {
		c.pool, c.ticks = pool, make([]uint64, count)
	}
	return err
}

func (c *clock) destroy(d *device) {
	vk.DestroyQueryPool(d.handle, c.pool, nil)
	c.pool, c.ticks = 0, nil
}

func (c *clock) stamp(buffer vk.CommandBuffer, n int) {
	if n == 0 {
		vk.CmdResetQueryPool(buffer, c.pool, 0, uint32(len(c.ends)+1))
	}
	vk.CmdWriteTimestamp(buffer, vk.PipelineStageBottomOfPipeBit, c.pool, uint32(n))
}

// read fills in the ends of a submission that has ended.
func (c *clock) read(d *device) error {
	if c.ends == nil {
		return nil
	}
	ticks := c.ticks[:len(c.ends)+1]
	_, err := vk.GetQueryPoolResults(d.handle, c.pool, 0, uint32(len(ticks)), uintptr(8*len(ticks)), unsafe.Pointer(&ticks[0]), 8,
		vk.QueryResult64Bit|vk.QueryResultWaitBit)
	valid := uint64(1)<<d.physical.families[d.family].TimestampValidBits - 1
	for i, tick := range ticks[1:] {
		c.ends[i] = time.Duration(float64((tick-ticks[0])&valid) * float64(d.physical.properties.Limits.TimestampPeriod))
	}
	return err
}
