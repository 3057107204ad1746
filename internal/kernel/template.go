package kernel

import (
	"math/big"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/opt"
	"github.com/weft-gpu/weft/internal/ptx"
	"github.com/weft-gpu/weft/internal/ranges"
	"github.com/weft-gpu/weft/internal/spirv"
)

// template is a variant in one shape, with the code that has been made from it.
type template struct {
	family   *family
	shaped   *flat.Func
	skip     string
	analysis *ranges.Program

	made    []made
	memo    map[string]choice // by inputs
	last    choice
	lastKey []byte
	numbers []int64
}

// made is code for the launches that give at least some answers. Their lowest bit is
// flat.Func.Apart, and the others are those of the analysis.
type made struct {
	*Program
	needs *big.Int
}

type choice struct {
	program *Program // nil if the shape does not suit the launch
	derived []uint32
}

const (
	// After maxFitted, code is made only for launches that none will run. It assumes
	// only what all earlier code did, and after maxMade, nothing.
	maxFitted, maxMade = 8, 11
	maxMemo            = 1024
)

func (t *template) choose(in *abi.Launch, apart, onlyIfSuited bool) (*Program, error) {
	t.numbers = t.analysis.Inputs(append(t.numbers[:0], bit(apart)+2*bit(onlyIfSuited)), in)
	key := unsafe.Slice((*byte)(unsafe.Pointer(&t.numbers[0])), 8*len(t.numbers))
	if string(key) == string(t.lastKey) {
		in.Derived = t.last.derived
		return t.last.program, nil
	}
	c, ok := t.memo[string(key)]
	if !ok {
		if o := t.analysis.Run(t.numbers[1:]); o.Suits || !onlyIfSuited {
			program, err := t.serve(withApart(o.Answers, apart))
			if err != nil {
				return nil, err
			}
			c = choice{program, o.Derived}
		}
		if t.memo == nil || len(t.memo) == maxMemo {
			t.memo = map[string]choice{}
		}
		t.memo[string(key)] = c
	}
	in.Derived, t.last, t.lastKey = c.derived, c, append(t.lastKey[:0], key...)
	return c.program, nil
}

func bit(yes bool) int64 {
	if yes {
		return 1
	}
	return 0
}

func withApart(answers *big.Int, apart bool) *big.Int {
	all := new(big.Int).Lsh(answers, 1)
	return all.SetBit(all, 0, uint(bit(apart)))
}

func subset(a, b *big.Int) bool { return new(big.Int).AndNot(a, b).Sign() == 0 }

// serve finds or makes code for some answers.
func (t *template) serve(answers *big.Int) (*Program, error) {
	wanted := new(big.Int).And(answers, withApart(t.analysis.Important, true))
	var best *made
	for i, m := range t.made {
		switch runs, suffices := subset(m.needs, answers), subset(wanted, m.needs); {
		case runs && suffices:
			return m.Program, nil
		case runs && (best == nil || subset(best.needs, m.needs)):
			best = &t.made[i]
		}
	}
	if best != nil && len(t.made) >= maxFitted {
		return best.Program, nil
	}
	needs := new(big.Int).Set(answers)
	for _, m := range t.made {
		// What has varied between launches and matters little is not assumed again.
		if len(t.made) >= maxFitted || subset(wanted, m.needs) {
			needs.And(needs, m.needs)
		}
	}
	if len(t.made) >= maxMade {
		needs.SetInt64(0)
	}
	p, err := t.emit(needs)
	if err == nil {
		t.made = append(t.made, made{p, needs})
	}
	return p, err
}

func (t *template) emit(needs *big.Int) (p *Program, err error) {
	m := t.family
	job := m.job(t.shaped, t.skip)
	job.Apart, job.Facts = needs.Bit(0) == 1, t.analysis.Facts(new(big.Int).Rsh(needs, 1))
	if err := job.Run(opt.Final, opt.Final); err != nil {
		return nil, err
	}
	emit := spirv.Emit
	if job.Target.Format == abi.PTX {
		emit = ptx.Emit
	}
	if job.Code, err = emit(job.Func); err != nil {
		return nil, err
	}
	// Different facts often come to the same thing, and the driver's compiler is slow.
	if i := slices.IndexFunc(t.made, func(m made) bool { return reflect.DeepEqual(&m.Program.Program, job.Program) }); i >= 0 {
		return t.made[i].Program, nil
	}
	if Inspect != nil {
		err = Inspect(m.head.funcs[0], job.Target, m.variant, job.Code)
	}
	return &Program{Program: *job.Program, funcs: m.head.funcs, declared: m.head.declared}, err
}
