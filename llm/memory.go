package llm

import (
	"errors"
	"fmt"

	"github.com/weft-gpu/weft"
)

// owner collects what is made on a device, to free it together. After its first error it makes nothing more.
type owner struct {
	dev   *weft.Device
	owned []interface{ Free() }
	err   error
}

func (o *owner) fail(format string, args ...any) { o.check(fmt.Errorf(format, args...)) }

func (o *owner) check(err error) {
	if o.err == nil {
		o.err = err
	}
}

func (o *owner) free() {
	for _, thing := range o.owned {
		thing.Free()
	}
	o.owned = nil
}

// own returns what create makes, or the zero value after an error.
func own[T interface{ Free() }](o *owner, create func() (T, error)) (thing T) {
	if o.err != nil {
		return thing
	}
	if thing, o.err = create(); o.err == nil {
		o.owned = append(o.owned, thing)
	}
	return thing
}

func allocate[T any](o *owner, n int) weft.Buffer[T] {
	return own(o, func() (weft.Buffer[T], error) { return weft.AllocUninit[T](o.dev, n) })
}

func upload[T any](o *owner, values []T) weft.Buffer[T] {
	return own(o, func() (weft.Buffer[T], error) { return weft.Upload(o.dev, values) })
}

// checkFit refuses what is larger than the whole device, before anything is allocated.
func checkFit(dev *weft.Device, bytes int) error {
	if has := dev.Info().Memory; has > 0 && int64(bytes) > has {
		return weft.ErrOutOfMemory
	}
	return nil
}

// explainFit adds the sizes to an error for lack of memory.
func explainFit(err error, dev *weft.Device, needs string) error {
	if !errors.Is(err, weft.ErrOutOfMemory) {
		return err
	}
	has := "does not say how much it has"
	if info := dev.Info(); info.Memory > 0 {
		has = "has " + sizeText(int(info.Memory)) + " in all"
	}
	return fmt.Errorf("%s, and %s %s: %w", needs, dev.Info().Name, has, err)
}

func sizeText(bytes int) string {
	if bytes >= 1<<30 {
		return fmt.Sprintf("%.2f GiB", float64(bytes)/(1<<30))
	}
	return fmt.Sprintf("%.2f MiB", float64(bytes)/(1<<20))
}
