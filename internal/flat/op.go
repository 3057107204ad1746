package flat

// Op is an operation.
type Op uint8

// The operations.
const (
	_ Op = iota

	// Values that belong to no block.

	Const  // Imm holds its bits
	Tag    // stands for Root, which is nil for a nil pointer
	Param  // number Imm of a Loop
	Result // number Imm of a construct

	// What an item is given.

	Arg // Input
	LocalIndex
	SubgroupID
	Position // this and the next three are along axis Imm
	GroupNumber
	GridSize
	GroupID // the hardware's, within the piece

	// Integers. And, Or, Xor and Eq take bools too. A divisor is not 0. A shift count
	// is an I32 below the width. Emitters see no SRem, and no signed divisor of -1.

	Add
	Sub
	Mul
	MulHigh // unsigned
	SDiv
	SRem
	UDiv
	URem
	And
	Or
	Xor
	Shl
	LShr
	AShr
	SMin
	SMax
	UMin
	UMax
	Eq
	SLess
	ULess
	Not    // of a bool
	Select // Args[1] if Args[0], else Args[2]
	BitLen // this and the next two take an I32
	OnesCount
	Reverse

	// Floats, correctly rounded.

	FAdd
	FSub
	FMul
	FDiv
	FMin // as Go's min
	FMax
	FMaxNumber // as gpu.MaxNumber
	FMA        // rounds once
	MulAdd     // rounds once or twice
	Round      // does nothing, but keeps a product from fusing
	FNeg
	FAbs
	Sqrt
	Floor
	Ceil
	Trunc
	RoundEven
	FEq
	FLess
	FLessEq

	// Floats, as near as the hardware gets. They may flush subnormals.

	RoughDiv
	RoughSqrt
	RoughRsqrt
	RoughExp2
	RoughLog2
	RoughSin
	RoughCos

	// On I32s that hold four bytes, plus a sum, or two float16.

	SDot
	UDot
	SUDot
	PairAdd
	PairMul
	PairFMA

	// Conversions to the value's Type.

	SExt
	ZExt
	Narrow
	SToF
	UToF
	FToS
	FToU
	FToF
	Bitcast
	ToHalf // F32 to the bits of a float16, in an I32
	FromHalf
	Part // word Imm of a Pair or a Quad

	// Memory. Args[0] is an offset in Root; without a Root, the last of Args is a tag.

	Address      // tells apart all that can be pointed to
	PanelAddress // the hardware's own, in shared memory
	Load
	Store // a wide one has an I32 for each word
	AtomicLoad
	AtomicStore
	AtomicSwap
	AtomicUpdate // combines by Op(Imm); the result is the old value
	AtomicCAS    // stores Args[2] if it finds Args[1]; likewise
	Fence        // orders this item's accesses for the whole device
	CommitCopies
	AwaitCopies // all but the last Imm

	// Operations that a whole group reaches.

	Barrier
	BarrierAny // also tells whether any item gave true
	Broadcast  // also gives the first item's value

	// Operations that a whole subgroup reaches.

	Shuffle // Args[0] of lane Args[1]
	Ballot
	SameInSubgroup // Args[0], on which its items agree unless some have faulted
	LaneShuffle    // Shuffle of an I32 in the hardware's lanes, among those in Args[2]
	LaneBallot     // Ballot likewise
	LaneBarrier    // a Barrier likewise
	// Args[1] of a tile's access is its stride. For PTX, a lowered TileLoad is ldmatrix,
	// and a TileMulAdd takes the words of one mma.
	TileLoad  // Imm is 1 if its lines cross the rows in memory
	TileStore // this and the next two have an abi.TileFormat for Imm
	TileMulAdd
	TileElement // number Args[1] of the item's abi.Share of some sums, or once lowered, of its own part of a matrix
	TileOf      // the tile or matrix of such elements

	// A strip is a row of tiles of sums, in registers that PTX's wgmma updates in the background.
	// Its operations are reached by a whole group, and have tiles for operands until those are lowered.

	StripOf // Imm tiles, which are Args; without those, the first product replaces them
	// StripMulAdd updates the strip Args[0], which it stands for. Args[1] describes the right factors,
	// and the rest describe or are the left one. Imm is a StripForm.
	StripMulAdd
	StripsBegin  // comes before a batch of products
	StripsCommit // and after
	StripsAwait  // waits for them
	StripPart    // tile, or once lowered word, number Imm

	// Reports.

	Check // unless Args[0], the item that is Args[1] beyond the thread's first faults at Site, with Args[2:]
	Print

	// Control. Only the last instruction of a Loop's own block can be a Repeat.

	Scope
	If
	Loop // Imm names it across rewrites
	Exit
	Repeat
	Unreachable
)

type traits uint16

const (
	pure traits = 1 << iota
	commutes
	compares
	converts
	accesses
	atomic
	writes
	effect
	wholeGroup
	wholeSubgroup
	ends
)

const variadic = -1

var ops = [...]struct {
	name   string
	args   int
	traits traits
}{
	Const:          {"const", 0, 0},
	Tag:            {"tag", 0, 0},
	Param:          {"param", 0, 0},
	Result:         {"result", 0, 0},
	Arg:            {"arg", 0, pure},
	LocalIndex:     {"localindex", 0, pure},
	Position:       {"position", 0, pure},
	GroupNumber:    {"groupnumber", 0, pure},
	GridSize:       {"gridsize", 0, pure},
	GroupID:        {"groupid", 0, pure},
	SubgroupID:     {"subgroupid", 0, pure},
	Add:            {"add", 2, pure | commutes},
	Sub:            {"sub", 2, pure},
	Mul:            {"mul", 2, pure | commutes},
	MulHigh:        {"mulhigh", 2, pure | commutes},
	SDiv:           {"sdiv", 2, pure},
	SRem:           {"srem", 2, pure},
	UDiv:           {"udiv", 2, pure},
	URem:           {"urem", 2, pure},
	And:            {"and", 2, pure | commutes},
	Or:             {"or", 2, pure | commutes},
	Xor:            {"xor", 2, pure | commutes},
	Shl:            {"shl", 2, pure},
	LShr:           {"lshr", 2, pure},
	AShr:           {"ashr", 2, pure},
	SMin:           {"smin", 2, pure | commutes},
	SMax:           {"smax", 2, pure | commutes},
	UMin:           {"umin", 2, pure | commutes},
	UMax:           {"umax", 2, pure | commutes},
	Eq:             {"eq", 2, pure | commutes | compares},
	SLess:          {"sless", 2, pure | compares},
	ULess:          {"uless", 2, pure | compares},
	Not:            {"not", 1, pure},
	Select:         {"select", 3, pure},
	BitLen:         {"bitlen", 1, pure},
	OnesCount:      {"onescount", 1, pure},
	Reverse:        {"reverse", 1, pure},
	FAdd:           {"fadd", 2, pure},
	FSub:           {"fsub", 2, pure},
	FMul:           {"fmul", 2, pure},
	FDiv:           {"fdiv", 2, pure},
	FMin:           {"fmin", 2, pure},
	FMax:           {"fmax", 2, pure},
	FMaxNumber:     {"fmaxnumber", 2, pure},
	FMA:            {"fma", 3, pure},
	MulAdd:         {"muladd", 3, pure},
	Round:          {"round", 1, pure},
	FNeg:           {"fneg", 1, pure},
	FAbs:           {"fabs", 1, pure},
	Sqrt:           {"sqrt", 1, pure},
	Floor:          {"floor", 1, pure},
	Ceil:           {"ceil", 1, pure},
	Trunc:          {"trunc", 1, pure},
	RoundEven:      {"roundeven", 1, pure},
	FEq:            {"feq", 2, pure | compares},
	FLess:          {"fless", 2, pure | compares},
	FLessEq:        {"flesseq", 2, pure | compares},
	RoughDiv:       {"roughdiv", 2, pure},
	RoughSqrt:      {"roughsqrt", 1, pure},
	RoughRsqrt:     {"roughrsqrt", 1, pure},
	RoughExp2:      {"roughexp2", 1, pure},
	RoughLog2:      {"roughlog2", 1, pure},
	RoughSin:       {"roughsin", 1, pure},
	RoughCos:       {"roughcos", 1, pure},
	SDot:           {"sdot", 3, pure},
	UDot:           {"udot", 3, pure},
	SUDot:          {"sudot", 3, pure},
	PairAdd:        {"pairadd", 2, pure},
	PairMul:        {"pairmul", 2, pure},
	PairFMA:        {"pairfma", 3, pure},
	SExt:           {"sext", 1, pure | converts},
	ZExt:           {"zext", 1, pure | converts},
	Narrow:         {"narrow", 1, pure | converts},
	SToF:           {"stof", 1, pure | converts},
	UToF:           {"utof", 1, pure | converts},
	FToS:           {"ftos", 1, pure | converts},
	FToU:           {"ftou", 1, pure | converts},
	FToF:           {"ftof", 1, pure | converts},
	Bitcast:        {"bitcast", 1, pure | converts},
	ToHalf:         {"tohalf", 1, pure | converts},
	FromHalf:       {"fromhalf", 1, pure | converts},
	Part:           {"part", 1, pure | converts},
	Address:        {"address", 1, accesses},
	Load:           {"load", 1, accesses},
	Store:          {"store", 2, accesses | writes | effect},
	AtomicLoad:     {"atomicload", 1, accesses | atomic | effect},
	AtomicStore:    {"atomicstore", 2, accesses | atomic | writes | effect},
	AtomicSwap:     {"atomicswap", 2, accesses | atomic | writes | effect},
	AtomicUpdate:   {"atomicupdate", 2, accesses | atomic | writes | effect},
	AtomicCAS:      {"atomiccas", 3, accesses | atomic | writes | effect},
	Fence:          {"fence", 0, effect},
	Barrier:        {"barrier", 0, effect | wholeGroup},
	BarrierAny:     {"barrierany", 1, effect | wholeGroup},
	Broadcast:      {"broadcast", 1, effect | wholeGroup},
	Shuffle:        {"shuffle", 2, wholeSubgroup},
	Ballot:         {"ballot", 1, wholeSubgroup},
	SameInSubgroup: {"sameinsubgroup", 1, wholeSubgroup},
	LaneShuffle:    {"laneshuffle", 3, wholeSubgroup},
	LaneBallot:     {"laneballot", 2, wholeSubgroup},
	CommitCopies:   {"commitcopies", 0, effect},
	AwaitCopies:    {"awaitcopies", 0, effect},
	TileLoad:       {"tileload", 2, accesses | effect | wholeSubgroup},
	TileStore:      {"tilestore", 3, accesses | writes | effect | wholeSubgroup},
	TileMulAdd:     {"tilemuladd", variadic, wholeSubgroup},
	LaneBarrier:    {"lanebarrier", 1, effect | wholeSubgroup},
	TileElement:    {"tileelement", 2, wholeSubgroup},
	TileOf:         {"tileof", variadic, wholeSubgroup},
	StripOf:        {"stripof", variadic, wholeSubgroup},
	StripMulAdd:    {"stripmuladd", variadic, wholeSubgroup},
	StripsBegin:    {"stripsbegin", 0, effect | wholeSubgroup},
	StripsCommit:   {"stripscommit", 0, effect | wholeSubgroup},
	StripsAwait:    {"stripsawait", 0, effect | wholeSubgroup},
	StripPart:      {"strippart", 1, wholeSubgroup},
	PanelAddress:   {"paneladdress", 1, accesses},
	Check:          {"check", variadic, effect},
	Print:          {"print", variadic, effect},
	Scope:          {"scope", 0, 0},
	If:             {"if", 1, 0},
	Loop:           {"loop", variadic, 0},
	Exit:           {"exit", variadic, ends},
	Repeat:         {"repeat", variadic, ends},
	Unreachable:    {"unreachable", 0, ends},
}

func (op Op) String() string { return ops[op].name }

func (op Op) has(t traits) bool { return ops[op].traits&t != 0 }

// Pure tells whether op depends on its operands alone.
func (op Op) Pure() bool { return op.has(pure) }

// Accesses tells whether op takes a pointer.
func (op Op) Accesses() bool { return op.has(accesses) }

// Atomic tells whether op is an atomic access.
func (op Op) Atomic() bool { return op.has(atomic) }

// Reads tells whether an access depends on what memory holds.
func (op Op) Reads() bool { return op != Store && op != TileStore && op != AtomicStore }

// Writes tells whether op may change memory.
func (op Op) Writes() bool { return op.has(writes) }

// Effect tells whether op matters even if its result is unused.
func (op Op) Effect() bool { return op.has(effect) }

// WholeGroup tells whether op must be reached by a whole group.
func (op Op) WholeGroup() bool { return op.has(wholeGroup) }

// WholeSubgroup tells whether op must be reached by a whole subgroup.
func (op Op) WholeSubgroup() bool { return op.has(wholeSubgroup) }

// Ends tells whether op is a terminator.
func (op Op) Ends() bool { return op.has(ends) }

// Divides tells whether op is an integer division, which must not see a zero divisor.
func (op Op) Divides() bool { return op == SDiv || op == SRem || op == UDiv || op == URem }
