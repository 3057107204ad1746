package opt

import (
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// This file writes the device's side of abi.Status, abi.Report and abi.Log.

var absolute = &flat.Root{Space: flat.Absolute}

func at(b *flat.Builder, address *flat.Value, offset uintptr) flat.Pointer {
	return b.Advance(flat.Pointer{Tag: b.Tag(absolute), Offset: address}, int(offset))
}

func statusField(b *flat.Builder, offset uintptr) flat.Pointer {
	return at(b, b.Arg(flat.I64, abi.StatusAddress, 0), offset)
}

func reportAddress(b *flat.Builder) *flat.Value {
	return b.Load(flat.I64, statusField(b, unsafe.Offsetof(abi.Status{}.Report)))
}

// The bits of Status.Claimed.
const (
	reporting = 1 << iota
	failing   // the item that set it has yet to reach its report
)

// raise sets a bit of Status.Claimed, and returns what was there.
func raise(b *flat.Builder, bit int) *flat.Value {
	claimed := statusField(b, unsafe.Offsetof(abi.Status{}.Claimed))
	return b.Access(flat.AtomicUpdate, flat.I32, flat.Attr{Imm: uint64(flat.Or), Size: 4}, claimed, b.Int(flat.I32, bit))
}

// siteNumber lists a site, once, and returns its number in a Report.
func siteNumber(b *flat.Builder, site *abi.Site, where *flat.Where) *flat.Value {
	placed := *site
	placed.Place = where.Place()
	i := slices.Index(b.Sites, placed)
	if i < 0 {
		i, b.Sites = len(b.Sites), append(b.Sites, placed)
	}
	return b.Int(flat.I32, 1+i)
}

// report fills in the Report, if this is the first item to fault.
func report(b *flat.Builder, site *flat.Value, values []*flat.Value, position func(axis int) *flat.Value) {
	var r abi.Report
	b.When(b.With(flat.Eq, b.With(flat.And, raise(b, reporting), reporting), 0), func() {
		address := reportAddress(b)
		b.Store(at(b, address, unsafe.Offsetof(r.Site)), site)
		b.Store(at(b, address, unsafe.Offsetof(r.Tag)), b.Arg(flat.I32, abi.LaunchTag, 0))
		for i, v := range values {
			b.Store(at(b, address, unsafe.Offsetof(r.Values)+8*uintptr(i)), v)
		}
		for axis := range b.Axes {
			b.Store(at(b, address, unsafe.Offsetof(r.Global)+8*uintptr(axis)), position(axis))
		}
	})
}

func lowerPrints(f *flat.Func) {
	if !contains(f.Body, flat.Print) {
		return
	}
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		if v.Op != flat.Print {
			return nil
		}
		f.Prints = append(f.Prints, *v.Print)
		words := []*flat.Value{r.Join(r.Int(flat.I32, len(f.Prints)), r.Arg(flat.I32, abi.LaunchTag, 0))}
		for _, a := range v.Args {
			words = append(words, r.Convert(flat.ZExt, flat.I64, r.ToBits(r.Get(a))))
		}
		appendToLog(r.Builder, words)
		return flat.Done
	})
}

func appendToLog(b *flat.Builder, words []*flat.Value) {
	cursor := statusField(b, unsafe.Offsetof(abi.Status{}.Printed))
	b.Scope(func(done *flat.Value) {
		// Looking first keeps the cursor from wrapping round.
		b.ExitIf(b.Op(flat.ULess, b.Int(flat.I32, abi.LogWords), b.Access(flat.AtomicLoad, flat.I32, flat.Attr{Size: 4}, cursor)), done)
		first := b.Access(flat.AtomicUpdate, flat.I32, flat.Attr{Imm: uint64(flat.Add), Size: 4}, cursor, b.Int(flat.I32, len(words)))
		b.When(b.Op(flat.ULess, b.Int(flat.I32, abi.LogWords-len(words)), first), func() {
			b.Store(at(b, reportAddress(b), unsafe.Offsetof(abi.Report{}.Dropped)), b.Int(flat.I32, 1))
			b.Exit(done)
		})
		log := b.Load(flat.I64, statusField(b, unsafe.Offsetof(abi.Status{}.Log)))
		start := b.Op(flat.Add, log, b.With(flat.Mul, b.Convert(flat.ZExt, flat.I64, first), 8))
		for i, word := range words {
			b.Store(at(b, start, 8*uintptr(i)), word)
		}
	})
}
