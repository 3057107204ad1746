package cpu

import (
	"math"
	"os"
)

func processorName() string { return os.Getenv("PROCESSOR_IDENTIFIER") }

// Windows promises no memory that it lacks, so allocation needs no limit of ours.

func installedMemory() int64 { return 0 }
func availableMemory() int64 { return math.MaxInt64 }
