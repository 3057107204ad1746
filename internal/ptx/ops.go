package ptx

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/weft-gpu/weft/internal/flat"
)

// templates spells each operation. $d is the result and $0 to $4 are operands, or
// #0 to #4 where they must be registers. $b, $s and $u are the type of the first
// operand as bits, signed and unsigned, and $B, $S and $U that of the result.
// The .rn on float arithmetic also forbids fusing.
var templates = map[flat.Op]string{
	flat.LocalIndex: "mov.u32 $d, %tid.x",

	flat.Add:       "add.$s $d, $0, $1",
	flat.Sub:       "sub.$s $d, $0, $1",
	flat.Mul:       "mul.lo.$s $d, $0, $1",
	flat.MulHigh:   "mul.hi.$u $d, $0, $1",
	flat.SDiv:      "div.$s $d, $0, $1",
	flat.UDiv:      "div.$u $d, $0, $1",
	flat.URem:      "rem.$u $d, $0, $1",
	flat.And:       "and.$b $d, $0, $1",
	flat.Or:        "or.$b $d, $0, $1",
	flat.Xor:       "xor.$b $d, $0, $1",
	flat.Shl:       "shl.$b $d, $0, $1",
	flat.LShr:      "shr.$u $d, $0, $1",
	flat.AShr:      "shr.$s $d, $0, $1",
	flat.SMin:      "min.$s $d, $0, $1",
	flat.SMax:      "max.$s $d, $0, $1",
	flat.UMin:      "min.$u $d, $0, $1",
	flat.UMax:      "max.$u $d, $0, $1",
	flat.Eq:        "setp.eq.$s $d, $0, $1",
	flat.SLess:     "setp.lt.$s $d, $0, $1",
	flat.ULess:     "setp.lt.$u $d, $0, $1",
	flat.Not:       "not.pred $d, $0",
	flat.Select:    "selp.$B $d, $1, $2, $0",
	flat.BitLen:    "bfind.u32 $d, #0; add.s32 $d, $d, 1",
	flat.OnesCount: "popc.b32 $d, #0",
	flat.Reverse:   "brev.b32 $d, #0",

	flat.FAdd:       "add.rn.$b $d, $0, $1",
	flat.FSub:       "sub.rn.$b $d, $0, $1",
	flat.FMul:       "mul.rn.$b $d, $0, $1",
	flat.FDiv:       "div.rn.$b $d, $0, $1",
	flat.FMin:       "min.NaN.f32 $d, $0, $1",
	flat.FMax:       "max.NaN.f32 $d, $0, $1",
	flat.FMaxNumber: "max.f32 $d, $0, $1",
	flat.FMA:        "fma.rn.$b $d, $0, $1, $2",
	flat.MulAdd:     "fma.rn.$b $d, $0, $1, $2",
	flat.FNeg:       "neg.$b $d, $0",
	flat.FAbs:       "abs.$b $d, $0",
	flat.Sqrt:       "sqrt.rn.$b $d, $0",
	flat.Floor:      "cvt.rmi.$b.$b $d, $0",
	flat.Ceil:       "cvt.rpi.$b.$b $d, $0",
	flat.Trunc:      "cvt.rzi.$b.$b $d, $0",
	flat.RoundEven:  "cvt.rni.$b.$b $d, $0",
	flat.FEq:        "setp.eq.$b $d, $0, $1",
	flat.FLess:      "setp.lt.$b $d, $0, $1",
	flat.FLessEq:    "setp.le.$b $d, $0, $1",

	flat.RoughDiv:   "div.approx.ftz.f32 $d, $0, $1",
	flat.RoughSqrt:  "sqrt.approx.ftz.f32 $d, $0",
	flat.RoughRsqrt: "rsqrt.approx.ftz.f32 $d, $0",
	flat.RoughExp2:  "ex2.approx.ftz.f32 $d, $0",
	flat.RoughLog2:  "lg2.approx.ftz.f32 $d, $0",
	flat.RoughSin:   "sin.approx.ftz.f32 $d, $0",
	flat.RoughCos:   "cos.approx.ftz.f32 $d, $0",

	flat.SDot:    "dp4a.s32.s32 $d, #0, #1, #2",
	flat.UDot:    "dp4a.u32.u32 $d, #0, #1, #2",
	flat.SUDot:   "dp4a.s32.u32 $d, #0, #1, #2",
	flat.PairAdd: "add.rn.f16x2 $d, #0, #1",
	flat.PairMul: "mul.rn.f16x2 $d, #0, #1",
	flat.PairFMA: "fma.rn.f16x2 $d, #0, #1, #2",

	flat.SExt:     "cvt.s64.s32 $d, $0",
	flat.ZExt:     "cvt.u64.u32 $d, $0",
	flat.Narrow:   "cvt.u32.u64 $d, $0",
	flat.SToF:     "cvt.rn.$B.$s $d, #0",
	flat.UToF:     "cvt.rn.$B.$u $d, #0",
	flat.FToS:     "cvt.rzi.$S.$b $d, #0",
	flat.FToU:     "cvt.rzi.$U.$b $d, #0",
	flat.FToF:     "cvt.rn.f32.f64 $d, $0",
	flat.ToHalf:   "cvt.rn.f16.f32 %half, #0; cvt.u32.u16 $d, %half",
	flat.FromHalf: "cvt.u16.u32 %half, #0; cvt.f32.f16 $d, %half",

	flat.Fence:        "membar.gl",
	flat.CommitCopies: "cp.async.commit_group",
	flat.Barrier:      "bar.sync 0",
	flat.BarrierAny:   "bar.red.or.pred $d, 0, #0",
	flat.LaneShuffle:  "shfl.sync.idx.b32 $d, #0, $1, 31, $2",
	flat.LaneBarrier:  "bar.warp.sync $0",
	flat.StripsBegin:  "wgmma.fence.sync.aligned",
	flat.StripsCommit: "wgmma.commit_group.sync.aligned",
	flat.StripsAwait:  "wgmma.wait_group.sync.aligned 0",
	flat.Unreachable:  "ret",
}

// template covers the operations whose spelling depends on more than their types.
func (e *emitter) template(v *flat.Value) string {
	switch {
	case v.Op == flat.Arg:
		return fmt.Sprintf("ld.param.$U $d, [args+%d]", v.Imm)
	case v.Op == flat.GroupID:
		return "mov.u32 $d, %ctaid." + "xyz"[v.Imm:][:1]
	case v.Op == flat.TileMulAdd:
		return e.mulAdd(v)
	case v.Op == flat.StripMulAdd:
		return e.mulAddStrip(v)
	case v.Op == flat.StripPart:
		return "mov.b32 $d, " + e.strips[v.Args[0]].registers[v.Imm]
	case v.Op.WholeGroup() && e.hasStrips: // which read shared memory by a way of their own
		return "fence.proxy.async.shared::cta; " + templates[v.Op]
	case v.Op == flat.Or && e.Target.SM >= 80 && packsHalves(v):
		return fmt.Sprintf("cvt.rn.f16x2.f32 $d, %s, %s", e.register(v.Args[1].Args[0].Args[0]), e.register(v.Args[0].Args[0]))
	case v.Op == flat.AwaitCopies:
		return fmt.Sprint("cp.async.wait_group ", v.Imm)
	case v.Op == flat.Part:
		return "mov.b32 $d, #0." + "xyzw"[v.Imm:][:1]
	case v.Joins():
		low, high := v.Joined()
		return fmt.Sprintf("mov.b64 $d, {%s, %s}", e.register(low), e.register(high))
	case v.Op == flat.Bitcast:
		return fmt.Sprintf("mov.b%d $d, $0", 8*v.Type.Size())
	case v.Op == flat.FToF && v.Type == flat.F64:
		return "cvt.f64.f32 $d, $0"
	case v.Op == flat.Mul && v.Args[0].Op == flat.SExt && v.Args[1].Op == flat.Const && v.Args[1].Imm < 1<<31:
		return fmt.Sprintf("mul.wide.s32 $d, %s, $1", e.operand(v.Args[0].Args[0]))
	case v.Op == flat.FDiv && v.Type == flat.F32 && v.Args[0].Is(int64(math.Float32bits(1))):
		return "rcp.rn.f32 $d, $1"
	case v.Op == flat.Mul && v.Args[1].Op == flat.Const && bits.OnesCount64(v.Args[1].Imm) == 1:
		return fmt.Sprint("shl.$b $d, $0, ", bits.TrailingZeros64(v.Args[1].Imm))
	case v.Op == flat.LaneBallot:
		mask := e.temporary(flat.I32)
		return fmt.Sprintf("vote.sync.ballot.b32 %s, #0, $1; cvt.u64.u32 $d, %[1]s", mask)
	}
	text, ok := templates[v.Op]
	if !ok {
		panic("ptx: " + v.Op.String() + " was not lowered")
	}
	return text
}

// packsHalves tells whether an Or makes a word of two floats that have just been rounded to float16.
func packsHalves(or *flat.Value) bool {
	low, high := or.Args[0], or.Args[1]
	return low.Op == flat.ToHalf && high.Op == flat.Mul && high.Args[0].Op == flat.ToHalf && high.Args[1].Is(1<<16)
}

func (e *emitter) fill(template string, v *flat.Value) {
	for text := range strings.SplitSeq(template, "; ") {
		var w strings.Builder
		for i := 0; i < len(text); i++ {
			if c := text[i]; c == '$' || c == '#' {
				i++
				w.WriteString(e.field(v, c, text[i]))
			} else {
				w.WriteByte(c)
			}
		}
		e.line("%s", &w)
	}
}

func (e *emitter) field(v *flat.Value, sigil, name byte) string {
	t := v.Type
	switch name {
	case 'd':
		return e.operand(v)
	case '0', '1', '2', '3', '4':
		if sigil == '#' {
			return e.register(v.Args[name-'0'])
		}
		return e.operand(v.Args[name-'0'])
	case 'b', 's', 'u':
		t = v.Args[0].Type
	}
	switch name {
	case 's', 'S':
		return types[t].signed
	case 'u', 'U':
		return types[t].unsigned
	}
	return types[t].bits
}
