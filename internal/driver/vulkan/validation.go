package vulkan

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

const (
	validateVariable = "WEFT_VULKAN_VALIDATE"
	validationLayer  = "VK_LAYER_KHRONOS_validation"
)

var validation struct {
	sync.Mutex
	messages []string
}

// Validation returns the validation layer's warnings and errors so far. The
// layer runs if WEFT_VULKAN_VALIDATE is 1 at the first call of Adapters.
func Validation() []string {
	validation.Lock()
	defer validation.Unlock()
	return slices.Clone(validation.messages)
}

// requestValidation adds the layer, with synchronisation checks, to info.
func requestValidation(info *vk.InstanceCreateInfo) {
	info.EnabledLayerCount, info.PpEnabledLayerNames = vk.CStrings(validationLayer)
	info.EnabledExtensionCount, info.PpEnabledExtensionNames = vk.CStrings(
		vk.EXTDebugUtilsExtensionName, vk.EXTValidationFeaturesExtensionName)
	checks := &vk.ValidationFeaturesEXT{
		SType:                         vk.StructureTypeValidationFeaturesEXT,
		EnabledValidationFeatureCount: 1,
		PEnabledValidationFeatures:    new(uint32(vk.ValidationFeatureEnableSynchronizationValidationEXT)),
	}
	// This messenger hears only about the creation of the instance.
	info.PNext = vk.Chain(unsafe.Pointer(checks), unsafe.Pointer(messengerInfo()))
}

// collectValidation listens to the layer for as long as the instance lasts.
func collectValidation(in vk.Instance) error {
	return vk.CreateDebugUtilsMessengerEXT(in, messengerInfo(), nil, new(vk.DebugUtilsMessengerEXT))
}

func messengerInfo() *vk.DebugUtilsMessengerCreateInfoEXT {
	return &vk.DebugUtilsMessengerCreateInfoEXT{
		SType:           vk.StructureTypeDebugUtilsMessengerCreateInfoEXT,
		MessageSeverity: vk.DebugUtilsMessageSeverityWarningBitEXT | vk.DebugUtilsMessageSeverityErrorBitEXT,
		// General messages are the loader's, about drivers for hardware that is absent.
		MessageType:     vk.DebugUtilsMessageTypeValidationBitEXT | vk.DebugUtilsMessageTypePerformanceBitEXT,
		PfnUserCallback: purego.NewCallback(recordMessage),
	}
}

func recordMessage(_, _ uintptr, data *vk.DebugUtilsMessengerCallbackDataEXT, _ uintptr) uintptr {
	validation.Lock()
	defer validation.Unlock()
	validation.messages = append(validation.messages, vk.GoString(data.PMessage))
	return vk.False // let the call proceed
}
