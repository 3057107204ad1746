package vulkan

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

func (p *physicalDevice) queryMatrices() (err error) {
	if !p.features.matrices.CooperativeMatrix.True() {
		return nil
	}
	var count uint32
	if _, err = vk.GetPhysicalDeviceCooperativeMatrixPropertiesKHR(p.handle, &count, nil); err != nil || count == 0 {
		return err
	}
	p.matrices = make([]vk.CooperativeMatrixPropertiesKHR, count)
	for i := range p.matrices {
		p.matrices[i].SType = vk.StructureTypeCooperativeMatrixPropertiesKHR
	}
	_, err = vk.GetPhysicalDeviceCooperativeMatrixPropertiesKHR(p.handle, &count, &p.matrices[0])
	p.matrices = p.matrices[:count]
	return err
}

// matrixShapes picks, for each format, the largest product that tiles divide into.
func (p *physicalDevice) matrixShapes(t *abi.Target) (shapes [3]abi.MatrixShape) {
	s, f := p.subgroups(), &p.features
	// With a pinned size, the listed shapes may be those of another.
	if !t.MemoryModel || !t.Bytes || !s.full || s.size != int(p.subgroup.SubgroupSize) {
		return shapes
	}
	formats := map[[2]uint32]abi.TileFormat{{vk.ComponentTypeSint8KHR, vk.ComponentTypeSint32KHR}: abi.ByteTiles}
	if f.narrowTypes.ShaderFloat16.True() {
		formats[[2]uint32{vk.ComponentTypeFloat16KHR, vk.ComponentTypeFloat32KHR}] = abi.HalfTiles
	}
	if f.bfloat16.ShaderBFloat16Type.True() && f.bfloat16.ShaderBFloat16CooperativeMatrix.True() {
		formats[[2]uint32{vk.ComponentTypeBfloat16KHR, vk.ComponentTypeFloat32KHR}] = abi.BrainTiles
	}
	for _, m := range p.matrices {
		format, known := formats[[2]uint32{m.AType, m.CType}]
		shape, best := abi.MatrixShape{M: int(m.MSize), N: int(m.NSize), K: int(m.KSize)}, &shapes[format]
		if known && m.BType == m.AType && m.ResultType == m.CType && m.Scope == vk.ScopeSubgroupKHR && !m.SaturatingAccumulation.True() &&
			abi.TileSide%shape.M == 0 && abi.TileSide%shape.N == 0 && format.Depth()%shape.K == 0 && shape.M*shape.N*shape.K > best.M*best.N*best.K {
			*best = shape
		}
	}
	return shapes
}

// halfPairs tells whether float16 arithmetic can be made exact, apart from other widths.
func (p *physicalDevice) halfPairs() bool {
	f := &p.floats
	return p.features.narrowTypes.ShaderFloat16.True() &&
		f.ShaderSignedZeroInfNanPreserveFloat16.True() && f.ShaderDenormPreserveFloat16.True() && f.ShaderRoundingModeRTEFloat16.True() &&
		f.DenormBehaviorIndependence == vk.ShaderFloatControlsIndependenceAll && f.RoundingModeIndependence == vk.ShaderFloatControlsIndependenceAll
}
