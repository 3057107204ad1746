package quant

import "github.com/weft-gpu/weft/gpu"

// codes is 16 bytes, four to a word, which are worked on together. Go would keep an array out of registers.
type codes struct{ w0, w1, w2, w3 uint32 }

// eachByte has 1 in each byte.
const eachByte = 0x01010101

// field returns width bits of each byte, from bit at.
func (c codes) field(at int, width uint32) codes {
	shift, mask := uint32(at)&7, (uint32(1)<<width-1)*eachByte
	return codes{c.w0 >> shift & mask, c.w1 >> shift & mask, c.w2 >> shift & mask, c.w3 >> shift & mask}
}

// nibbles returns the low half of each byte if side is 0, and the high half if it is 1.
func (c codes) nibbles(side int) codes { return c.field(4*side, 4) }

// under puts high's bytes above the lowest width bits of c's.
func (c codes) under(high codes, width uint32) codes {
	return codes{c.w0 | high.w0<<width, c.w1 | high.w1<<width, c.w2 | high.w2<<width, c.w3 | high.w3<<width}
}

// spread gives each of 16 bits a byte.
func spread(bits uint16) codes {
	four := func(at uint32) uint32 { return uint32(bits) >> at & 15 * 0x204081 & eachByte }
	return codes{four(0), four(4), four(8), four(12)}
}

// The compiler joins neighbouring loads only where it can prove that they are aligned. So
// blocks that may start within a word are read by aligned words, which are then shifted.

// wordAt joins two elements.
func wordAt(h []uint16, at int) uint32 { return uint32(h[at]) | uint32(h[at+1])<<16 }

// codesAt reads 16 bytes from an even index.
func codesAt(h []uint16, at int) codes {
	return codes{wordAt(h, at), wordAt(h, at+2), wordAt(h, at+4), wordAt(h, at+6)}
}

// codesAtAny reads 16 bytes from any index, and nothing after them.
func codesAtAny(h []uint16, at int) codes {
	return codesAt(h, at&^1).shifted(uint32(h[at+7]), uint32(at)&1*16)
}

// codesAtByte is codesAtAny for blocks of an odd size.
func codesAtByte(b []byte, at int) codes {
	word := func(i int) uint32 {
		return uint32(b[i]) | uint32(b[i+1])<<8 | uint32(b[i+2])<<16 | uint32(b[i+3])<<24
	}
	start, shift := at&^3, uint32(at)&3*8
	last := uint32(b[at+13]) | uint32(b[at+14])<<8 | uint32(b[at+15])<<16
	return codes{word(start), word(start + 4), word(start + 8), word(start + 12)}.shifted(last>>(24-shift), shift)
}

// shifted drops c's first bits, fewer than 32, and brings in next's.
func (c codes) shifted(next, bits uint32) codes {
	join := func(low, high uint32) uint32 { return uint32((uint64(high)<<32 | uint64(low)) >> (bits & 31)) }
	return codes{join(c.w0, c.w1), join(c.w1, c.w2), join(c.w2, c.w3), join(c.w3, next)}
}

// byteAt returns byte i of those that start at an index.
func byteAt(h []uint16, at, i int) uint32 { return uint32(h[at+i>>1]) >> (uint32(i) & 1 * 8) & 0xff }

// floatAt reads a float16.
func floatAt(h []uint16, at int) float32 { return gpu.Float16FromBits(h[at]).Float32() }
