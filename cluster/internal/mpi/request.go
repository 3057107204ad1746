package mpi

import (
	"runtime"
	"sync"
	"unsafe"
)

// piece is the most bytes that go at once, since MPI counts in 32 bits. Messages with one
// tag arrive in order, so both sides cut alike.
const piece = 1 << 30

// Request is an operation in progress, for one goroutine. It keeps its data pinned until
// Test has seen it end, or fail.
type Request struct {
	*library
	handles []uintptr
	pinner  runtime.Pinner
	err     error
}

// Send starts to send data.
func (c *Comm) Send(to, tag int, data []byte) *Request { return c.transfer("MPI_Isend", to, tag, data) }

// Deliver is Send, but does not end before the receive has begun.
func (c *Comm) Deliver(to, tag int, data []byte) *Request {
	return c.transfer("MPI_Issend", to, tag, data)
}

// Receive starts to receive exactly len(data) bytes.
func (c *Comm) Receive(from, tag int, data []byte) *Request {
	return c.transfer("MPI_Irecv", from, tag, data)
}

func (c *Comm) transfer(function string, peer, tag int, data []byte) *Request {
	r := &Request{library: c.library}
	r.pinner.Pin(unsafe.SliceData(data))
	for more := true; more && r.err == nil; more = len(data) > 0 {
		var handle uintptr
		n := min(len(data), piece)
		r.err = c.call(function, uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(n), c.byteType,
			uintptr(peer), uintptr(tag), c.handle, uintptr(unsafe.Pointer(&handle)))
		r.handles, data = append(r.handles, handle), data[n:]
	}
	return r
}

// Barrier starts one, which cannot be cancelled.
func (c *Comm) Barrier() *Request {
	r := &Request{library: c.library, handles: make([]uintptr, 1)}
	r.err = c.call("MPI_Ibarrier", c.handle, uintptr(unsafe.Pointer(&r.handles[0])))
	return r
}

// failed keeps the data of requests that MPI may not have let go of.
var failed sync.Map

// Test moves all communication on, and tells whether r has ended or failed.
func (r *Request) Test() (ended bool, err error) {
	for r.err == nil && len(r.handles) > 0 {
		var done int32
		var s status
		r.err = r.call("MPI_Test", uintptr(unsafe.Pointer(&r.handles[0])), uintptr(unsafe.Pointer(&done)), uintptr(unsafe.Pointer(&s)))
		if r.err == nil && done == 0 {
			return false, nil
		}
		r.handles = r.handles[1:]
	}
	if r.err != nil {
		failed.Store(r, nil)
	} else {
		r.pinner.Unpin()
	}
	return true, r.err
}

// Cancel makes a receive end even if nothing is sent.
func (r *Request) Cancel() {
	for i := 0; i < len(r.handles) && r.err == nil; i++ {
		r.err = r.call("MPI_Cancel", uintptr(unsafe.Pointer(&r.handles[i])))
	}
}

// Envelope describes a message, or a piece of a long one.
type Envelope struct{ From, Tag, Size int }

// Probe finds a message that nobody has begun to receive.
func (c *Comm) Probe() (e Envelope, found bool, err error) {
	var flag, size int32
	var s status
	tag := anyTag
	err = c.call("MPI_Iprobe", uintptr(c.anySource), uintptr(tag), c.handle, uintptr(unsafe.Pointer(&flag)), uintptr(unsafe.Pointer(&s)))
	if err != nil || flag == 0 {
		return e, false, err
	}
	err = c.call("MPI_Get_count", uintptr(unsafe.Pointer(&s)), c.byteType, uintptr(unsafe.Pointer(&size)))
	return Envelope{int(s.words[c.source]), int(s.words[c.source+1]), int(size)}, err == nil, err
}
