package weft

import (
	"context"
	"fmt"
	"os"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/core"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/backend"
	"github.com/weft-gpu/weft/internal/opening"
)

// DeviceInfo describes a device. A card that both CUDA and Vulkan can drive is
// two devices.
type DeviceInfo struct {
	Index   int    // its place in [Devices]
	Name    string // the backend, then the model: "cuda: NVIDIA H200"
	Backend string // "cuda", "vulkan" or "cpu"
	Driver  string // the driver's name and version
	Kind    Kind
	Memory  int64 // in bytes; 0 if unknown

	// Unusable says why the device cannot be opened, and is nil if it can.
	Unusable error
}

// Kind is a class of devices.
type Kind uint8

// The kinds, in the order that [Open] prefers them.
const (
	Discrete   = Kind(driver.Discrete)   // a GPU with its own memory
	Integrated = Kind(driver.Integrated) // a GPU that shares the host's memory
	OtherGPU   = Kind(driver.OtherGPU)   // such as a virtual one
	CPU        = Kind(driver.CPU)        // kernels run as ordinary Go
	Software   = Kind(driver.Software)   // Vulkan, emulated on the CPU
)

// String names the kind in lower case.
func (k Kind) String() string {
	names := [...]string{Discrete: "discrete", Integrated: "integrated", OtherGPU: "other", CPU: "cpu", Software: "software"}
	if int(k) < len(names) {
		return names[k]
	}
	return fmt.Sprintf("Kind(%d)", k)
}

// Devices lists the devices of CUDA, then those of Vulkan, then the CPU. A backend
// that is absent or broken adds none, and is not an error: the command
// "weft devices" says what is wrong with it.
func Devices() ([]DeviceInfo, error) {
	var infos []DeviceInfo
	for i, a := range backend.All.Adapters() {
		infos = append(infos, newDeviceInfo(i, a.Info, a.Unusable))
	}
	return infos, nil
}

// Preferred lists the device that [Open] takes by default, and its equals: those of the same
// backend and kind that WEFT_DEVICE allows. So no card is listed twice.
func Preferred() ([]DeviceInfo, error) {
	best, err := chooseByEnvironment()
	if err != nil {
		return nil, fmt.Errorf("weft: %w", err)
	}
	var infos []DeviceInfo
	for _, c := range backend.All.Peers(best, os.Getenv("WEFT_DEVICE")) {
		infos = append(infos, newDeviceInfo(backend.All.Index(c), c.Info, nil))
	}
	return infos, nil
}

func newDeviceInfo(index int, info driver.Info, unusable error) DeviceInfo {
	return DeviceInfo{
		Index: index, Name: backend.Name(info), Backend: info.Backend, Driver: info.Driver,
		Kind: Kind(info.Kind), Memory: info.Memory, Unusable: unusable,
	}
}

// Option is an argument of [Open]. Of several that choose a device, the last counts.
type Option func(*options)

type options = opening.Options

// WithErrorHandler has handle called with each error of submitted work that no call
// has returned within a second of its end, or by Close. Calls come from other
// goroutines, and may overlap. Without a handler, [Device.Close] returns such errors.
func WithErrorHandler(handle func(error)) Option {
	return func(o *options) { o.Handler = handle }
}

// WithProfiling times every op, for [Event.Time]. The ops of a queue then run one at
// a time, which makes small ones slower.
func WithProfiling() Option {
	return func(o *options) { o.Profile = true }
}

// WithDebug sets every byte of [AllocUninit] and [Scratch] to 0xff, so that a read
// before a write shows. And it has [Device.Close] return an error that says where the
// buffers were allocated that were never freed. WEFT_DEBUG=1 does the same.
func WithDebug() Option {
	return func(o *options) { o.Debug = true }
}

// WithIndex chooses a device by its place in [Devices].
func WithIndex(index int) Option {
	return func(o *options) {
		o.Choose = func() (backend.Choice, error) { return backend.All.ByIndex(index) }
	}
}

// WithName chooses the best device whose name contains part, in any case, such
// as "vulkan" or "H200". An empty part makes no choice, which suits a flag's default.
func WithName(part string) Option {
	return func(o *options) {
		if part != "" {
			o.Choose = func() (backend.Choice, error) { return backend.All.ByName(part) }
		}
	}
}

func chooseByEnvironment() (backend.Choice, error) {
	choice, err := backend.All.ByName(os.Getenv("WEFT_DEVICE"))
	if err != nil {
		err = fmt.Errorf("WEFT_DEVICE: %w", err)
	}
	return choice, err
}

// Device is an open device. Several can be open at once, even on one card; each
// has its own buffers.
type Device core.Device

// Open opens the device that an option chooses, or else the one that the
// environment variable WEFT_DEVICE names as [WithName] would, or else the best: by
// [Kind], and CUDA before Vulkan. So a [Software] device is used only when asked for.
func Open(opts ...Option) (*Device, error) {
	o := options{Choose: chooseByEnvironment}
	o.Debug = os.Getenv("WEFT_DEBUG") == "1"
	for _, opt := range opts {
		opt(&o)
	}
	choice, err := o.Choose()
	if err != nil {
		return nil, fmt.Errorf("weft: %w", err)
	}
	o.Name, o.Trace = backend.Name(choice.Info), os.Getenv("WEFT_TRACE")
	o.Index = func() int { return backend.All.Index(choice) }
	o.Fault = func(f abi.Fault) error { return (*Fault)(&f) }
	d, err := core.Open(choice.Adapter, o.Config)
	if err != nil {
		return nil, fmt.Errorf("weft: opening %s: %w", o.Name, err)
	}
	return (*Device)(d), nil
}

func (d *Device) core() *core.Device { return (*core.Device)(d) }

// Name is the device's backend and model, such as "cuda: NVIDIA H200".
func (d *Device) Name() string { return backend.Name(d.core().Info()) }

// Info is the device's entry in [Devices].
func (d *Device) Info() DeviceInfo { return newDeviceInfo(d.core().Index(), d.core().Info(), nil) }

// Run runs ops in order and waits for them, which is faster than a Run for each.
//
// If any op is invalid, none runs. If a kernel faults, the error is a [*Fault]. What
// that op and those that depend on it were to write is then unspecified, and the
// device goes on working. The errors of independent ops are joined.
func (d *Device) Run(ops ...Op) error {
	return d.core().Run(coreOps(ops))
}

// Wait waits for all work submitted so far, on every queue, and returns the errors
// that nobody has seen. If ctx is done first it returns ctx's error, and the work goes on.
func (d *Device) Wait(ctx context.Context) error { return d.core().Wait(ctx) }

// Close waits for the work in flight and frees all that the device holds: buffers,
// queues and batches. It returns the errors that nobody has seen, unless there is a
// handler for them. Any later use is an error that matches [ErrClosed], but closing
// again does nothing. A program may exit without closing its devices.
func (d *Device) Close() error { return d.core().Close() }
