package numbers

import (
	"testing"

	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
