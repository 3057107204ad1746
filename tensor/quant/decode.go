package quant

import "math"

// Each decoder returns one side of a pair of strips, as [Blocks.Strips] describes. Indexes
// into h count two bytes. The comments list a block's fields, with sizes in bytes.

// Q4_0: scale 2, nibbles 16.
//
//weft:func bind=h
func decodeQ40(h []uint16, block, pair, side int) Strip {
	at := 9 * (block + pair)
	return Strip{codes: codesAtAny(h, at+1).nibbles(side), zero: 8, scale: floatAt(h, at)}
}

// Q4_1: scale 2, offset 2, nibbles 16.
//
//weft:func bind=h
func decodeQ41(h []uint16, block, pair, side int) Strip {
	at := 10 * (block + pair)
	return Strip{codes: codesAt(h, at+2).nibbles(side), scale: floatAt(h, at), offset: floatAt(h, at+1), hasOffset: true}
}

// Q5_0: scale 2, fifth bits 4, nibbles 16.
//
//weft:func bind=h
func decodeQ50(h []uint16, block, pair, side int) Strip {
	at := 11 * (block + pair)
	return Strip{codes: codesAtAny(h, at+3).nibbles(side).under(spread(h[at+1+side]), 4), zero: 16, scale: floatAt(h, at)}
}

// Q5_1: scale 2, offset 2, fifth bits 4, nibbles 16.
//
//weft:func bind=h
func decodeQ51(h []uint16, block, pair, side int) Strip {
	at := 12 * (block + pair)
	return Strip{
		codes: codesAt(h, at+4).nibbles(side).under(spread(h[at+2+side]), 4),
		scale: floatAt(h, at), offset: floatAt(h, at+1), hasOffset: true,
	}
}

// Q8_0: scale 2, signed bytes 32.
//
//weft:func bind=h
func decodeQ80(h []uint16, block, pair, side int) Strip {
	const signs = 0x80 * eachByte
	at := 17 * (block + pair)
	c := codesAtAny(h[8*side:], at+1)
	return Strip{codes: codes{c.w0 ^ signs, c.w1 ^ signs, c.w2 ^ signs, c.w3 ^ signs}, zero: 128, scale: floatAt(h, at)}
}

// IQ4_NL: as Q4_0, with other levels.
//
//weft:func bind=h
func decodeIQ4NL(h []uint16, block, pair, side int) Strip {
	s := decodeQ40(h, block, pair, side)
	s.levels = iq4Levels
	return s
}

// MXFP4: exponent 1, nibbles 16.
//
//weft:func bind=b
func decodeMXFP4(b []byte, block, pair, side int) Strip {
	at := 17 * (block + pair)
	exponent := uint32(b[at])
	scale := (exponent - 1) << 23 // halved, as the levels are doubled
	if exponent < 2 {
		scale = (exponent + 1) << 21 // subnormal
	}
	return Strip{codes: codesAtByte(b, at+1).nibbles(side), levels: fp4Levels, scale: math.Float32frombits(scale)}
}

// The formats below have blocks of eight lines of 32 weights. A byte of codes holds the
// same column of several lines.

// inLines places a strip whose pair is the same half of two neighbouring lines.
func inLines(pair, side int) (line, half int) { return pair&6 + side, pair & 1 }

// Q2_K: a 4-bit scale and minimum for each strip 16, codes 64, scale 2, scale of minimums 2.
//
//weft:func bind=h
func decodeQ2K(h []uint16, block, pair, side int) Strip {
	line, half := inLines(pair, side)
	at := 42 * (block + pair>>3)
	factors := byteAt(h, at+line, half)
	return Strip{
		codes: codesAt(h, at+8+pair&4*4+8*half).field(2*line, 2),
		scale: floatAt(h, at+40) * float32(factors&15), offset: -(floatAt(h, at+41) * float32(factors>>4)), hasOffset: true,
	}
}

// Q3_K: third bits 32, low bits 64, a 6-bit scale for each strip 12, scale 2.
//
//weft:func bind=h
func decodeQ3K(h []uint16, block, pair, side int) Strip {
	line, half := inLines(pair, side)
	at := 55 * (block + pair>>3)
	low, high := codesAtAny(h, at+16+pair&4*4+8*half).field(2*line, 2), codesAtAny(h, at+8*half).field(line, 1)
	factor := byteAt(h, at+48+pair&2+side, half)>>(uint32(pair)&4)&15 | byteAt(h, at+52+side, half)>>(uint32(pair)&6)&3<<4
	return Strip{codes: low.under(high, 2), zero: 4, scale: floatAt(h, at+54) * float32(int32(factor)-32)}
}

// Q4_K: scale 2, scale of minimums 2, a 6-bit scale and minimum for each line 12, nibbles 128.
//
//weft:func bind=h
func decodeQ4K(h []uint16, block, pair, side int) Strip {
	at := 72 * (block + pair>>3)
	return scaledByLine(h, at, pair, side, codesAt(h, at+8+pair&7*8).nibbles(side))
}

// Q5_K: as Q4_K, with fifth bits 32 before the nibbles.
//
//weft:func bind=h
func decodeQ5K(h []uint16, block, pair, side int) Strip {
	line, half := inLines(pair, side)
	at := 88 * (block + pair>>3)
	low, high := codesAt(h, at+24+pair&7*8).nibbles(side), codesAt(h, at+8+8*half).field(line, 1)
	return scaledByLine(h, at, pair, side, low.under(high, 4))
}

// scaledByLine gives c the factors in the first 16 bytes of a Q4_K or Q5_K block. Those of
// the first four lines have a byte each, whose spare bits complete the others' nibbles.
func scaledByLine(h []uint16, at, pair, side int, c codes) Strip {
	const nibbles, spare = 0x0f * eachByte, 0x30 * eachByte
	scales, minimums, later := wordAt(h, at+2), wordAt(h, at+4), wordAt(h, at+6)
	if pair&4 != 0 {
		scales, minimums = later&nibbles|scales>>2&spare, later>>4&nibbles|minimums>>2&spare
	}
	shift := uint32(pair&2+side) & 3 * 8
	factor := func(four uint32) float32 { return float32(four >> shift & 63) }
	return Strip{codes: c, scale: floatAt(h, at) * factor(scales), offset: -(floatAt(h, at+1) * factor(minimums)), hasOffset: true}
}

// Q6_K: nibbles 128, high bits 64, a signed scale for each strip 16, scale 2.
// A pair is the same half of lines that are two apart.
//
//weft:func bind=h
func decodeQ6K(h []uint16, block, pair, side int) Strip {
	at, line, half := 105*(block+pair>>3), pair&4+pair>>1&1+2*side, pair&1
	low, high := codesAtAny(h, at+pair&7*8).nibbles(side), codesAtAny(h, at+64+pair&4*4+8*half).field(2*line, 2)
	return Strip{codes: low.under(high, 4), zero: 32, scale: floatAt(h, at+104) * float32(int32(int8(byteAt(h, at+96+line, half))))}
}

// IQ4_XS: scale 2, high bits of each line's scale 2, their nibbles 4, nibbles 128.
// A pair is a line.
//
//weft:func bind=h
func decodeIQ4XS(h []uint16, block, pair, side int) Strip {
	at, line := 68*(block+pair>>3), uint32(pair)&7
	factor := wordAt(h, at+2)>>(4*line)&15 | uint32(h[at+1])>>(2*line)&3<<4
	return Strip{codes: codesAt(h, at+4+pair&7*8).nibbles(side), levels: iq4Levels, scale: floatAt(h, at) * float32(int32(factor)-32)}
}
