package structs

import (
	"reflect"
	"unsafe"
)

// loadInteger returns the integer at p in two's complement, and whether its type is signed.
func loadInteger(p unsafe.Pointer, kind reflect.Kind) (v uint64, signed bool) {
	switch kind {
	case reflect.Int:
		return uint64(*(*int)(p)), true
	case reflect.Int8:
		return uint64(*(*int8)(p)), true
	case reflect.Int16:
		return uint64(*(*int16)(p)), true
	case reflect.Int32:
		return uint64(*(*int32)(p)), true
	case reflect.Uint:
		return uint64(*(*uint)(p)), false
	case reflect.Uint8:
		return uint64(*(*uint8)(p)), false
	case reflect.Uint16:
		return uint64(*(*uint16)(p)), false
	case reflect.Uint32:
		return uint64(*(*uint32)(p)), false
	}
	return *(*uint64)(p), kind == reflect.Int64
}

func storeInteger(p unsafe.Pointer, kind reflect.Kind, v uint64) {
	switch kind {
	case reflect.Int, reflect.Uint:
		*(*uint)(p) = uint(v)
	case reflect.Int8, reflect.Uint8:
		*(*uint8)(p) = uint8(v)
	case reflect.Int16, reflect.Uint16:
		*(*uint16)(p) = uint16(v)
	case reflect.Int32, reflect.Uint32:
		*(*uint32)(p) = uint32(v)
	default:
		*(*uint64)(p) = v
	}
}

func loadFloat(p unsafe.Pointer, kind reflect.Kind) float64 {
	if kind == reflect.Float32 {
		return float64(*(*float32)(p))
	}
	return *(*float64)(p)
}

func storeFloat(p unsafe.Pointer, kind reflect.Kind, v float64) {
	if kind == reflect.Float32 {
		*(*float32)(p) = float32(v)
	} else {
		*(*float64)(p) = v
	}
}

// quatAt views a Quat as its X, Y, Z and W.
func quatAt(p unsafe.Pointer) *[4]float64 { return (*[4]float64)(p) }
