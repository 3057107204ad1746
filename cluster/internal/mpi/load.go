// Package mpi calls the system's MPI library, which it loads at run time. It knows the
// ABIs of MPICH and its derivatives, and of Open MPI 3 to 5. Any goroutine may call it.
package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/weft-gpu/weft/internal/driver/dl"
)

var (
	openMPINames = []string{"libmpi.so.40", "libmpi.40.dylib"}
	mpichNames   = []string{"libmpi.so.12", "libmpich.so.12", "libmpi.12.dylib"}
)

// launchers lists how each shows in the environment, and the libraries that it may be for.
var launchers = []struct {
	sign, size string
	libraries  []string
}{
	{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", openMPINames},
	{"PMI_RANK", "PMI_SIZE", append(mpichNames, openMPINames...)},
	{"PMIX_RANK", "SLURM_STEP_NUM_TASKS", append(openMPINames, mpichNames...)},
}

// launch returns the number of ranks, or 0 if the launcher does not say.
func launch() (libraries []string, ranks int, ok bool) {
	for _, l := range launchers {
		if os.Getenv(l.sign) != "" {
			ranks, _ = strconv.Atoi(os.Getenv(l.size))
			return l.libraries, ranks, true
		}
	}
	// Without one of the above srun is likely misconfigured, which the count will show.
	ranks, _ = strconv.Atoi(os.Getenv("SLURM_STEP_NUM_TASKS"))
	return append(mpichNames, openMPINames...), ranks, ranks > 1
}

// Launched tells whether mpirun or srun started this process.
func Launched() bool {
	_, _, ok := launch()
	return ok
}

// abi is what differs between the libraries. MPICH's handles are numbers, and Open MPI's
// are addresses.
type abi struct {
	world, byteType, errorsReturn, noInfo uintptr
	anySource, sharedMemory               int
	source                                int // the word of an MPI_Status; the tag follows it
}

var mpich = abi{world: 0x44000000, byteType: 0x4c00010d, errorsReturn: 0x54000001, noInfo: 0x1c000000, anySource: -2, sharedMemory: 1, source: 2}

const (
	anyTag     = -1
	serialized = 2 // the level of threading
)

// status has room for either MPI_Status, aligned.
type status struct {
	_     [0]uint64
	words [8]int32
}

var functions = []string{
	"MPI_Init_thread", "MPI_Finalize", "MPI_Error_string", "MPI_Comm_set_errhandler", "MPI_Comm_idup", "MPI_Comm_split_type",
	"MPI_Comm_free", "MPI_Comm_rank", "MPI_Comm_size", "MPI_Isend", "MPI_Issend", "MPI_Irecv", "MPI_Iprobe", "MPI_Get_count",
	"MPI_Ibarrier", "MPI_Test", "MPI_Cancel",
}

// library is a loaded one.
type library struct {
	abi
	addresses map[string]uintptr

	mu        sync.Mutex // MPI takes one call at a time
	abandoned bool
}

func load(names []string) (*library, error) {
	if path := os.Getenv("WEFT_MPI_LIBRARY"); path != "" {
		names = []string{path}
	}
	so, err := dl.Open(names...)
	if err != nil {
		return nil, fmt.Errorf("loading MPI: %w; add its directory to LD_LIBRARY_PATH, or name it in WEFT_MPI_LIBRARY", err)
	}
	var missing error
	find := func(name string) uintptr {
		address, err := so.Symbol(name)
		missing = cmp.Or(missing, err)
		return address
	}
	l := &library{abi: mpich, addresses: map[string]uintptr{}}
	if world, err := so.Symbol("ompi_mpi_comm_world"); err == nil {
		l.abi = abi{world: world, byteType: find("ompi_mpi_byte"), errorsReturn: find("ompi_mpi_errors_return"), noInfo: find("ompi_mpi_info_null"), anySource: -1}
	}
	for _, name := range functions {
		l.addresses[name] = find(name)
	}
	return l, missing
}

//go:uintptrescapes
func (l *library) call(name string, args ...uintptr) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.abandoned {
		return errors.New("MPI was given up, because a rank did not answer")
	}
	result, _, _ := purego.SyscallN(l.addresses[name], args...)
	if int32(result) == 0 {
		return nil
	}
	var text [1024]byte
	var length int32
	purego.SyscallN(l.addresses["MPI_Error_string"], result, uintptr(unsafe.Pointer(&text)), uintptr(unsafe.Pointer(&length)))
	return fmt.Errorf("%s: %s", name, text[:length])
}

// saveHandlers returns a function that gives Go back its signals. MPI libraries take them
// to print a backtrace, which would turn a kernel's nil pointer into a crash.
func saveHandlers() (restore func(), err error) {
	libc, err := dl.Open("libc.so.6", "/usr/lib/libSystem.B.dylib")
	if err != nil {
		return nil, fmt.Errorf("loading MPI: %w", err)
	}
	sigaction, err := libc.Symbol("sigaction")
	if err != nil {
		return nil, err
	}
	signals := [...]syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGABRT, syscall.SIGHUP}
	var saved [len(signals)][32]uint64 // room for any struct sigaction
	for i, signal := range signals {
		purego.SyscallN(sigaction, uintptr(signal), 0, uintptr(unsafe.Pointer(&saved[i])))
	}
	return func() {
		for i, signal := range signals {
			purego.SyscallN(sigaction, uintptr(signal), uintptr(unsafe.Pointer(&saved[i])), 0)
		}
	}, nil
}
