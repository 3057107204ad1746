package native

import "reflect"

var plainTypes = func() map[reflect.Kind]reflect.Type {
	types := map[reflect.Kind]reflect.Type{}
	for _, v := range []any{
		false, "", float32(0), float64(0),
		int(0), int8(0), int16(0), int32(0), int64(0),
		uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0),
	} {
		types[reflect.TypeOf(v).Kind()] = reflect.TypeOf(v)
	}
	return types
}()

// Plain strips the names from its arguments' types, which a GPU cannot know.
func Plain(args []any) []any {
	plain := make([]any, len(args))
	for i, arg := range args {
		v := reflect.ValueOf(arg)
		if t, ok := plainTypes[v.Kind()]; ok {
			arg = v.Convert(t).Interface()
		}
		plain[i] = arg
	}
	return plain
}
