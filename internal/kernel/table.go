package kernel

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/expand"
	"github.com/weft-gpu/weft/internal/ir"
)

// watchedTable is a package-level variable and the value that devices were given.
// The generator refuses assignments to it, but cannot follow pointers.
type watchedTable struct {
	name     string
	variable reflect.Value
	seen     []byte
}

func (t watchedTable) changed() bool { return !bytes.Equal(contents(t.variable), t.seen) }

func contents(v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Slice:
		return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))
	case reflect.String:
		return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len())
	}
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

func (m *Module) watchTables(f expand.Func) (watched []watchedTable, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range f.Tables {
		if t.Bound == 0 || m.tables == nil || t.Decl != 0 && !slices.Contains(f.Uses, t.Decl) {
			continue
		}
		if t.Bound > len(m.tables) || !hasType(reflect.TypeOf(m.tables[t.Bound-1]).Elem(), t.Type) {
			return nil, stale(f.Name, "the type of "+t.Name+" has changed since weftgen was run")
		}
		variable := reflect.ValueOf(m.tables[t.Bound-1]).Elem()
		if m.data[t] == nil {
			m.data[t] = append([]byte{}, contents(variable)...)
		}
		watched = append(watched, watchedTable{t.Name, variable, m.data[t]})
	}
	return watched, nil
}

func hasType(actual reflect.Type, want *ir.Type) bool {
	switch kind := actual.Kind(); {
	case kind != want.Kind, kind == reflect.String:
		return kind == want.Kind
	case kind == reflect.Slice:
		return hasType(actual.Elem(), want.Elem)
	}
	t, err := ir.TypeOf(actual)
	return err == nil && t.Is(want)
}

func (m *Module) boundData(t *ir.Table) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.data[t]
}
